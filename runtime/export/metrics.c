#include "runtime/export/metrics.h"

#include "compiler/base/dictionary.h"
#include "runtime/export/escapes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void put_text(struct snapshot *snapshot, const char *text) {
    for (; *text; text++)
        vector_push(&snapshot->arena, &snapshot->text, *text);
}

void snapshot_printf(struct snapshot *snapshot, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_text(snapshot, arena_vprintf(&snapshot->arena, format, arguments));
    va_end(arguments);
}

static const char *valid_text(struct arena *arena, const char *text) {
    return to_valid_utf8(arena, text, strlen(text)).items;
}

/* The format has these three escapes and no others. */
static const char *quote(struct arena *arena, const char *text) {
    text = key_to_valid_utf8(arena, text);
    char *quoted = arena_alloc(arena, 2 * strlen(text) + sizeof "\"\"");
    char *end = stpcpy(quoted, "\"");
    for (; *text; text++) {
        if (strchr("\"\\\n", *text))
            *end++ = '\\';
        *end++ = (char)(*text == '\n' ? 'n' : *text);
    }
    *end = '"';
    return quoted;
}

static bool is_quoted(struct arena *arena, const char *text) {
    if (strcmp(valid_text(arena, text), text) != 0 || *text++ != '"')
        return false;
    for (; *text && *text != '"' && *text != '\n'; text++)
        if (*text == '\\' && (!*++text || !strchr("\"\\n", *text)))
            return false;
    return strcmp(text, "\"") == 0;
}

static bool is_number(const char *text) {
    char *end;
    (void)strtod(text, &end);
    return end > text && !*end && !strpbrk(text, "\n\r\v\fxX(");
}

void snapshot_add_message(struct snapshot *snapshot, enum message_kind kind, const char *text,
                          size_t length) {
    struct arena *arena = &snapshot->arena;
    text = arena_strndup(arena, text, length);
    if (kind == MESSAGE_METRIC_RESTART)
        snapshot->text.count = 0;
    if (kind == MESSAGE_METRIC_LABEL || (kind == MESSAGE_METRIC_QUOTED_LABEL && !is_quoted(arena, text)))
        text = quote(arena, text);
    if (kind == MESSAGE_METRIC_VALUE && !is_number(text))
        text = "NaN";
    put_text(snapshot, text);
}

/* The elements of one global. */
struct family {
    const struct element *first, *end;
    const struct metric *metric; /* NULL if the script declares none */
    const char *wanted_name, *name;
    int decimals; /* by how many places a value is shifted to give seconds */
};

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Prometheus expects times in seconds, which a script cannot count in. */
static void name_in_seconds(struct arena *arena, struct family *family) {
    static const char *const units[] = {"_milliseconds", "_microseconds", "_nanoseconds"};
    const char *name = family->wanted_name;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const char *unit = strstr(name, units[i]);
        if (!unit)
            continue;
        family->wanted_name =
            arena_printf(arena, "%.*s_seconds%s", (int)(unit - name), name, unit + strlen(units[i]));
        family->decimals = 3 * ((int)i + 1);
    }
}

static const char *number_text(struct arena *arena, int64_t value, int decimals) {
    char *digits = arena_printf(arena, "%0*" PRIu64, decimals + 1, value < 0 ? -(word)value : (word)value);
    int whole = (int)strlen(digits) - decimals;
    return arena_printf(arena, "%s%.*s%s%s", value < 0 ? "-" : "", whole, digits, decimals ? "." : "",
                        digits + whole);
}

static const char *const histogram_suffixes[] = {"", "_bucket", "_sum", "_count"};

/* Chooses a family's name. If another family already has a series of that name, an underscore is appended. */
static const char *claim_name(struct arena *arena, struct dictionary *taken, const char *wanted,
                              bool is_histogram) {
    char *name = arena_printf(arena, "tapster_%s", wanted);
    for (char *dollar; (dollar = strchr(name, '$'));)
        *dollar = '_';
    size_t count = is_histogram ? COUNT_OF(histogram_suffixes) : 1;
    for (size_t i = 0; i < count; i++) {
        if (dictionary_get(taken, arena_printf(arena, "%s%s", name, histogram_suffixes[i]))) {
            name = arena_printf(arena, "%s_", name);
            i = -1;
        }
    }
    for (size_t i = 0; i < count; i++)
        dictionary_put(arena, taken, arena_printf(arena, "%s%s", name, histogram_suffixes[i]), name);
    return name;
}

static const char *add_label(struct arena *arena, const char *labels, const char *name, struct datum value) {
    return arena_printf(arena, "%s%s%s=%s", labels, *labels ? "," : "", name,
                        value.text ? quote(arena, value.text)
                                   : arena_printf(arena, "\"%" PRId64 "\"", value.number));
}

static const char *key_labels(struct arena *arena, const struct family *family,
                              const struct element *element) {
    const char *labels = "";
    for (unsigned i = 0; i < element->key_count; i++)
        labels =
            add_label(arena, labels,
                      family->metric ? family->metric->labels.items[i] : arena_printf(arena, "key%u", i + 1),
                      element->keys[i]);
    return labels;
}

static void put_sample(struct snapshot *snapshot, const struct family *family, const char *suffix,
                       const char *labels, int64_t value) {
    bool is_count = strcmp(suffix, "_bucket") == 0 || strcmp(suffix, "_count") == 0;
    snapshot_printf(snapshot, "%s%s%s%s%s %s\n", family->name, suffix, *labels ? "{" : "", labels,
                    *labels ? "}" : "",
                    number_text(&snapshot->arena, value, is_count ? 0 : family->decimals));
}

struct bucket_span {
    unsigned first, end;
};

/* All series of a family have the same buckets, so that they can be summed. The last bucket is +Inf. */
static struct bucket_span shown_buckets(const struct family *family) {
    const struct histogram *histogram = &family->first->histogram;
    if (histogram->is_linear)
        return (struct bucket_span){0, histogram->bucket_count - 1};
    struct bucket_span span = {LOG_BUCKET_OF_ZERO, LOG_BUCKET_OF_ZERO + 1};
    for (const struct element *element = family->first; element < family->end; element++)
        for (unsigned i = 0; i < element->histogram.bucket_count; i++)
            if (element->buckets[i])
                span = (struct bucket_span){MIN(span.first, i), MAX(span.end, i + 1)};
    return span;
}

static void put_histograms(struct snapshot *snapshot, const struct family *family) {
    struct bucket_span span = shown_buckets(family);
    for (const struct element *element = family->first; element < family->end; element++) {
        const char *labels = key_labels(&snapshot->arena, family, element);
        word so_far = 0;
        for (unsigned i = span.first; element->buckets && i < span.end; i++) {
            struct datum bound = {.text =
                                      number_text(&snapshot->arena, bucket_range(&element->histogram, i).most,
                                                  family->decimals)};
            so_far += element->buckets[i];
            put_sample(snapshot, family, "_bucket", add_label(&snapshot->arena, labels, "le", bound),
                       (int64_t)so_far);
        }
        put_sample(snapshot, family, "_bucket",
                   add_label(&snapshot->arena, labels, "le", (struct datum){.text = "+Inf"}),
                   element->statistic.count);
        if (!element->statistic.carries)
            put_sample(snapshot, family, "_sum", labels, element->statistic.sum);
        put_sample(snapshot, family, "_count", labels, element->statistic.count);
    }
}

static void put_values(struct snapshot *snapshot, const struct family *family) {
    for (const struct element *element = family->first; element < family->end; element++) {
        const char *labels = key_labels(&snapshot->arena, family, element);
        if (element->value.text)
            put_sample(snapshot, family, "", add_label(&snapshot->arena, labels, "value", element->value), 1);
        else
            put_sample(snapshot, family, "", labels, element->value.number);
    }
}

static void add_percentile_family(struct snapshot *snapshot, struct dictionary *taken, struct family family) {
    struct arena *arena = &snapshot->arena;
    family.name = NULL;
    for (const struct element *element = family.first; element < family.end; element++)
        vector_each (percentile, &element->percentiles.asked) {
            if (!family.name) {
                family.name =
                    claim_name(arena, taken, arena_printf(arena, "%s_percentile", family.wanted_name), false);
                snapshot_printf(snapshot,
                                "# HELP %s Percentiles of the script's global %s.\n# TYPE %s gauge\n",
                                family.name, element->name, family.name);
            }
            struct datum percentage = {.text = percentage_text(arena, percentile->share)};
            put_sample(snapshot, &family, "",
                       add_label(arena, key_labels(arena, &family, element), "percentile", percentage),
                       percentile->value);
        }
}

static void add_family(struct snapshot *snapshot, struct dictionary *taken, struct family family) {
    struct arena *arena = &snapshot->arena;
    const struct metric *metric = family.metric;
    bool is_statistic = family.first->is_statistic;
    family.wanted_name = metric ? metric->name : family.first->name;
    if (metric)
        name_in_seconds(arena, &family);
    family.name = claim_name(arena, taken, family.wanted_name, is_statistic);
    const char *type = !metric ? "untyped" : ends_with(metric->name, "_total") ? "counter" : "gauge";
    snapshot_printf(snapshot, "# HELP %s %s\n# TYPE %s %s\n", family.name,
                    metric ? valid_text(arena, metric->help)
                           : arena_printf(arena, "The script's global %s.", family.first->name),
                    family.name, is_statistic ? "histogram" : type);
    (is_statistic ? put_histograms : put_values)(snapshot, &family);
    add_percentile_family(snapshot, taken, family);
}

void snapshot_add_families(struct snapshot *snapshot, const metric_list *metrics) {
    struct dictionary taken = {0};
    dictionary_put(&snapshot->arena, &taken, LOSSES_METRIC, snapshot);
    const struct element *end = snapshot->elements.items + snapshot->elements.count;
    for (struct family family = {.end = snapshot->elements.items}; family.end < end;) {
        family = (struct family){.first = family.end, .end = family.end};
        while (family.end < end && strcmp(family.end->name, family.first->name) == 0)
            family.end++;
        vector_each (metric, metrics)
            if (strcmp((*metric)->global, family.first->name) == 0 &&
                (*metric)->labels.count == family.first->key_count)
                family.metric = *metric;
        if (family.metric || !metrics->count)
            add_family(snapshot, &taken, family);
    }
}
