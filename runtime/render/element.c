#include "runtime/render/element.h"

#include "compiler/base/dictionary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Those that an element lacks read as 0. */
    LEAST_FIELDS = ELEMENT_FIRST_KEY + MAX_KEYS + ELEMENT_STATISTIC_FIELDS
};

static void decode_percentiles(struct arena *arena, struct percentiles *percentiles,
                               const struct datum *field, const struct datum *end) {
    read_sketch(arena, percentiles, field->number);
    for (field++; field + 1 < end; field += 2)
        vector_push(arena, &percentiles->asked, (struct percentile){field[0].number, field[1].number});
}

struct element decode_element(struct arena *arena, const struct program *program, const format_pieces *format,
                              const void *body) {
    struct element element = {0};
    struct datum *fields = arena_array(arena, struct datum, MAX(format->count, LEAST_FIELDS));
    size_t count = 0;
    const word *next = body;
    vector_each (piece, format) {
        word first = *next++;
        if (piece->conversion == CONVERSION_BUCKETS) {
            element.histogram = program->histograms.items[first];
            element.buckets = arena_copy(arena, next, element.histogram.bucket_count * sizeof(word));
            next += element.histogram.bucket_count;
        } else if (piece->conversion == 's') {
            fields[count++].text = arena_strndup(arena, (const char *)next, first);
            next += howmany(first, sizeof(word));
        } else {
            fields[count++].number = (int64_t)first;
        }
    }
    element.purpose = fields[ELEMENT_PURPOSE].number;
    element.name = fields[ELEMENT_NAME].text ? fields[ELEMENT_NAME].text : "";
    element.key_count = MIN((word)fields[ELEMENT_KEY_COUNT].number, MAX_KEYS);
    memcpy(element.keys, fields + ELEMENT_FIRST_KEY, element.key_count * sizeof *fields);

    const struct datum *value = fields + ELEMENT_FIRST_KEY + element.key_count;
    element.is_statistic = fields + count >= value + ELEMENT_STATISTIC_FIELDS;
    if (fields + count > value + ELEMENT_STATISTIC_FIELDS)
        decode_percentiles(arena, &element.percentiles, value + ELEMENT_STATISTIC_FIELDS, fields + count);
    if (element.is_statistic)
        element.statistic = (struct statistic){value[0].number, value[1].number, value[2].number,
                                               value[3].number, value[4].number};
    else
        element.value = *value;
    return element;
}

static int64_t clamp(__int128 value) {
    return (int64_t)MAX(INT64_MIN, MIN(value, INT64_MAX));
}

struct bucket_range bucket_range(const struct histogram *histogram, unsigned index) {
    if (histogram->is_linear) {
        __int128 next = histogram->low + (__int128)index * histogram->step;
        return (struct bucket_range){index ? clamp(next - histogram->step) : INT64_MIN,
                                     index + 1 < histogram->bucket_count ? clamp(next - 1) : INT64_MAX};
    }
    if (index == LOG_BUCKET_OF_ZERO)
        return (struct bucket_range){0, 0};
    __int128 nearest = (__int128)1 << (abs((int)index - LOG_BUCKET_OF_ZERO) - 1);
    __int128 farthest = 2 * nearest - 1;
    return index > LOG_BUCKET_OF_ZERO ? (struct bucket_range){clamp(nearest), clamp(farthest)}
                                      : (struct bucket_range){clamp(-farthest), clamp(-nearest)};
}

static void print_datum(FILE *stream, struct datum datum) {
    if (datum.text)
        fprintf(stream, "\"%s\"", datum.text);
    else
        fprintf(stream, "%" PRId64, datum.number);
}

int64_t average_of(const struct statistic *statistic) {
    unsigned __int128 sum = ((unsigned __int128)statistic->carries << 64) + (unsigned __int128)statistic->sum;
    return (int64_t)((__int128)sum / statistic->count);
}

void check_sum(struct diagnostics *diagnostics, bool *was_reported, const struct element *element) {
    /* The script has printed what it wanted of such a statistic, and that may not include the sum. */
    bool is_for_percentiles = element->purpose == ELEMENT_UNREAD && element->percentiles.asked.count;
    if (!element->statistic.carries || is_for_percentiles || *was_reported)
        return;
    *was_reported = true;
    report_error(diagnostics, (struct location){0}, "a sum in '%s' does not fit in 64 bits", element->name);
}

void print_element_name(FILE *stream, const struct element *element) {
    fputs(element->name, stream);
    for (unsigned i = 0; i < element->key_count; i++) {
        fputc(i ? ',' : '[', stream);
        print_datum(stream, element->keys[i]);
    }
    fputs(element->key_count ? "]" : "", stream);
}

void print_element(FILE *stream, const struct element *element) {
    const struct statistic *statistic = &element->statistic;
    print_element_name(stream, element);
    if (!element->is_statistic) {
        fputc('=', stream);
        print_datum(stream, element->value);
    } else if (!statistic->count) {
        fputs(" @count=0x0", stream);
    } else {
        fprintf(stream, " @count=%" PRId64 " @min=%" PRId64 " @max=%" PRId64, statistic->count,
                statistic->min, statistic->max);
        if (statistic->carries)
            fputs(" @sum=overflow", stream);
        else
            fprintf(stream, " @sum=%" PRId64, statistic->sum);
        fprintf(stream, " @avg=%" PRId64, average_of(statistic));
    }
    struct arena scratch = {0};
    vector_each (percentile, &element->percentiles.asked)
        fprintf(stream, " @percentile(%s)=%" PRId64, percentage_text(&scratch, percentile->share),
                percentile->value);
    arena_free(&scratch);
    fputc('\n', stream);
}

struct ranked {
    size_t group, position;
    struct element element;
};

static int compare_ranks(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    int64_t a_weight = a->element.value.number + a->element.statistic.count;
    int64_t b_weight = b->element.value.number + b->element.statistic.count;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a_weight != b_weight)
        return a_weight > b_weight ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

void sort_elements(element_list *elements) {
    struct arena scratch = {0};
    struct dictionary first_of_name = {0};
    struct ranked *ranked = arena_array(&scratch, struct ranked, elements->count + 1);
    for (size_t i = 0; i < elements->count; i++) {
        const struct ranked *first = dictionary_get(&first_of_name, elements->items[i].name);
        if (!first)
            dictionary_put(&scratch, &first_of_name, elements->items[i].name, &ranked[i]);
        ranked[i] = (struct ranked){first ? first->position : i, i, elements->items[i]};
    }
    qsort(ranked, elements->count, sizeof *ranked, compare_ranks);
    for (size_t i = 0; i < elements->count; i++)
        elements->items[i] = ranked[i].element;
    arena_free(&scratch);
}
