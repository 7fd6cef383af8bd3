/* Rows and elements to JSON, and elements back again for merging them across hosts. */
#include "compiler/abi/sketch.h"
#include "runtime/export/json_lines.h"
#include "runtime/optional/jansson.h"
#include "runtime/render/render.h"

#include <stdlib.h>
#include <string.h>

static void set_number(json_t *object, const char *key, int64_t number) {
    jansson.json_object_set_new(object, key, jansson.json_integer(number));
}

static json_t *json_of_datum(struct datum datum) {
    return datum.text ? json_of_text(datum.text, strlen(datum.text)) : jansson.json_integer(datum.number);
}

json_t *json_of_row(const row_field_list *fields, const char *text, size_t length) {
    const struct row_field *time = &vector_last(fields);
    json_t *values = jansson.json_object();
    for (const struct row_field *field = fields->items; field < time; field++)
        jansson.json_object_set_new(values, field->name, json_of_datum(field->value));
    return jansson.json_pack("{ss sI so so}", "type", "row", "time_ns", (json_int_t)time->value.number,
                             "fields", values, "text", json_of_text(text, length));
}

static json_t *json_of_shape(const struct histogram *histogram) {
    if (!histogram->is_linear)
        return jansson.json_pack("{ss}", "scale", "log");
    return jansson.json_pack("{ss sI sI sI}", "scale", "linear", "low", (json_int_t)histogram->low, "high",
                             (json_int_t)histogram->high, "step", (json_int_t)histogram->step);
}

static json_t *json_of_buckets(const struct histogram *histogram, const word *counts) {
    json_t *buckets = jansson.json_array();
    for (unsigned i = 0; i < histogram->bucket_count; i++) {
        if (!counts[i])
            continue;
        struct bucket_range range = bucket_range(histogram, i);
        json_t *bucket = jansson.json_pack("{sn sn}", "min", "max");
        if (!histogram->is_linear || i > 0)
            set_number(bucket, "min", range.least);
        if (!histogram->is_linear || i + 1 < histogram->bucket_count)
            set_number(bucket, "max", range.most);
        set_number(bucket, "count", (int64_t)counts[i]);
        jansson.json_array_append_new(buckets, bucket);
    }
    return buckets;
}

static json_t *json_of_chart(const struct element *element) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    render_histogram(stream, &element->histogram, element->buckets);
    fclose(stream);
    json_t *chart = json_of_text(text, length);
    free(text);
    return chart;
}

/* A sum that does not fit 64 bits is written as two numbers rather than null, so that the sums of hosts can
 * still be merged. */
static json_t *json_of_sum(const struct statistic *statistic) {
    if (!statistic->carries)
        return jansson.json_integer(statistic->sum);
    return jansson.json_pack("{sI sI}", "high", (json_int_t)statistic->carries, "low",
                             (json_int_t)statistic->sum);
}

static void set_percentiles(json_t *record, const struct percentiles *percentiles) {
    struct arena scratch = {0};
    json_t *values = jansson.json_object();
    vector_each (percentile, &percentiles->asked)
        set_number(values, percentage_text(&scratch, percentile->share), percentile->value);
    jansson.json_object_set_new(record, "percentiles", values);
    json_t *buckets = jansson.json_array();
    vector_each (bucket, &percentiles->buckets)
        jansson.json_array_append_new(
            buckets, jansson.json_pack("[II]", (json_int_t)bucket->middle, (json_int_t)bucket->count));
    jansson.json_object_set_new(record, "sketch", buckets);
    arena_free(&scratch);
}

json_t *json_of_element(const struct element *element) {
    bool is_printed = element->purpose == ELEMENT_PRINTED;
    const struct statistic *statistic = &element->statistic;
    json_t *keys = jansson.json_array();
    for (unsigned i = 0; i < element->key_count; i++)
        jansson.json_array_append_new(keys, json_of_datum(element->keys[i]));
    json_t *record = jansson.json_pack("{ss so so}", "type", is_printed ? "histogram" : "global", "name",
                                       json_of_text(element->name, strlen(element->name)), "keys", keys);
    if (element->is_statistic) {
        set_number(record, "count", statistic->count);
        jansson.json_object_set_new(record, "sum", json_of_sum(statistic));
    } else if (!is_printed) {
        jansson.json_object_set_new(record, "value", json_of_datum(element->value));
    }
    if (statistic->count) {
        set_number(record, "min", statistic->min);
        set_number(record, "max", statistic->max);
        set_number(record, "avg", average_of(statistic));
    }
    if (element->percentiles.asked.count)
        set_percentiles(record, &element->percentiles);
    if (element->buckets) {
        jansson.json_object_set_new(record, "shape", json_of_shape(&element->histogram));
        jansson.json_object_set_new(record, "buckets",
                                    json_of_buckets(&element->histogram, element->buckets));
    }
    if (is_printed && element->buckets)
        jansson.json_object_set_new(record, "text", json_of_chart(element));
    return record;
}

/* Returns 0 if the object has no such key. */
static int64_t number_in(const json_t *object, const char *key) {
    return jansson.json_integer_value(jansson.json_object_get(object, key));
}

static struct datum datum_of_json(struct arena *arena, const json_t *value) {
    const char *text = jansson.json_string_value(value);
    return (struct datum){text ? arena_strdup(arena, text) : NULL, jansson.json_integer_value(value)};
}

static bool read_shape(const json_t *shape, struct histogram *histogram) {
    *histogram = (struct histogram){.is_linear = jansson.json_object_get(shape, "step"),
                                    .low = number_in(shape, "low"),
                                    .high = number_in(shape, "high"),
                                    .step = number_in(shape, "step"),
                                    .bucket_count = LOG_BUCKETS};
    if (!histogram->is_linear)
        return true;
    if (histogram->step <= 0)
        return false;
    word steps = ((word)histogram->high - (word)histogram->low) / (word)histogram->step;
    histogram->bucket_count = (unsigned)steps + 3;
    return steps <= MAX_LINEAR_BUCKETS;
}

static bool read_buckets(struct arena *arena, const json_t *buckets, struct element *element) {
    const struct histogram *histogram = &element->histogram;
    element->buckets = arena_array(arena, word, histogram->bucket_count);
    unsigned index = 0;
    for (size_t i = 0; i < jansson.json_array_size(buckets); i++, index++) {
        const json_t *bucket = jansson.json_array_get(buckets, i);
        int64_t least =
            json_is_null(jansson.json_object_get(bucket, "min")) ? INT64_MIN : number_in(bucket, "min");
        while (index < histogram->bucket_count && bucket_range(histogram, index).least != least)
            index++;
        if (index == histogram->bucket_count)
            return false;
        element->buckets[index] = number_in(bucket, "count");
    }
    return true;
}

static bool read_percentiles(struct arena *arena, json_t *record, struct percentiles *percentiles) {
    json_t *values = jansson.json_object_get(record, "percentiles");
    for (void *at = jansson.json_object_iter(values); at; at = jansson.json_object_iter_next(values, at)) {
        const char *text = jansson.json_object_iter_key(at);
        double percentage = strtod(text, NULL);
        if (!(percentage >= 0 && percentage <= 100))
            return false;
        vector_push(
            arena, &percentiles->asked,
            (struct percentile){(int64_t)(percentage * SHARE_OF_ONE_PERCENT + 0.5), number_in(values, text)});
    }
    const json_t *buckets = jansson.json_object_get(record, "sketch");
    for (size_t i = 0; i < jansson.json_array_size(buckets); i++) {
        json_int_t middle, count;
        if (jansson.json_unpack(jansson.json_array_get(buckets, i), "[II]", &middle, &count) != 0 ||
            count <= 0)
            return false;
        vector_push(arena, &percentiles->buckets, (struct sketch_bucket){middle, count});
    }
    return true;
}

bool element_of_json(struct arena *arena, json_t *record, struct element *element) {
    const char *type;
    const char *name;
    json_t *keys;
    if (jansson.json_unpack(record, "{ss ss so}", "type", &type, "name", &name, "keys", &keys) != 0 ||
        jansson.json_array_size(keys) > MAX_KEYS)
        return false;
    *element = (struct element){
        .purpose = strcmp(type, "histogram") == 0 ? ELEMENT_PRINTED : ELEMENT_UNREAD,
        .name = arena_strdup(arena, name),
        .key_count = jansson.json_array_size(keys),
        .value = datum_of_json(arena, jansson.json_object_get(record, "value")),
        .is_statistic = jansson.json_object_get(record, "count"),
        .statistic = {number_in(record, "count"), number_in(record, "sum"), number_in(record, "min"),
                      number_in(record, "max"), 0},
    };
    const json_t *sum = jansson.json_object_get(record, "sum");
    if ((element->statistic.carries = number_in(sum, "high")))
        element->statistic.sum = number_in(sum, "low");
    for (unsigned i = 0; i < element->key_count; i++)
        element->keys[i] = datum_of_json(arena, jansson.json_array_get(keys, i));
    if (!read_percentiles(arena, record, &element->percentiles))
        return false;
    const json_t *shape = jansson.json_object_get(record, "shape");
    if (!shape)
        return element->purpose == ELEMENT_UNREAD && element->statistic.count >= 0;
    return element->statistic.count >= 0 && read_shape(shape, &element->histogram) &&
           read_buckets(arena, jansson.json_object_get(record, "buckets"), element);
}
