/* Writes the functions that print a map in bpftrace's layout, and that count its elements. */
#include "compiler/bpftrace/translator.h"

#include <inttypes.h>

/* What a function's translation sets aside of the handler that first needs it. */
struct interruption {
    size_t start;
    struct dictionary local_names;
};

static struct interruption open_function(struct translator *translator, const char *name) {
    struct interruption interruption = {translator->pass.lines.count, translator->local_names};
    translator->local_names = (struct dictionary){0};
    LINE("function %s() {", name);
    return interruption;
}

static void close_function(struct translator *translator, struct interruption interruption) {
    add_line(translator, "}");
    line_list lines = take_lines(translator, interruption.start);
    vector_each (line, &lines)
        vector_push(translator->arena, &translator->pass.helpers, *line);
    translator->local_names = interruption.local_names;
}

/* A kernel handler's loops count against MAXACTION, also in a function that another handler needed first. */
static const char *call_of(struct translator *translator, const char *name) {
    translator->pass.has_loop |= translator->variant && translator->variant->kind > POINT_INTERVAL;
    return TEXT("%s()", name);
}

const char *map_length(struct translator *translator, struct map *map) {
    const char *name = TEXT("%s__length", map->global);
    if (!is_new_helper(translator, name))
        return call_of(translator, name);
    struct interruption interruption = open_function(translator, name);
    const char *length = new_name(translator, &translator->local_names, "length");
    struct element_of_map element;
    open_walk(translator, map, new_key(translator, map, &element), WALK_ANY);
    LINE("%s++; } return %s;", length, length);
    close_function(translator, interruption);
    return call_of(translator, name);
}

static void print_histogram(struct translator *translator, struct element_of_map element, int64_t divisor) {
    const struct map *map = element.map;
    const int64_t *shape = map->shape;
    const char *own = TEXT("%s%s", map->global, element.keys);
    const char *bucket = new_name(translator, &translator->local_names, "bucket");
    const char *samples = new_name(translator, &translator->local_names, "samples");
    const char *histogram = TEXT("@hist_log(%s)", own), *row = TEXT("bt_row_of_log_bucket(%s)", bucket);
    if (map->aggregation == HOLDS_LHIST) {
        int64_t steps = (shape[1] - shape[0]) / shape[2];
        histogram = TEXT("@hist_linear(%s, %" PRId64 ", %" PRId64 ", %" PRId64 ")", own, shape[0],
                         shape[0] + (steps - 1) * shape[2], shape[2]);
        row = bucket;
    } else if (shape[0]) {
        histogram = TEXT("@hist_linear(%s, 0, %d, 1)", own, (64 - (int)shape[0]) << shape[0]);
        row = bucket;
    }
    LINE("if (@count(%s)) foreach (%s = %s in %s) bt_add_to_row(%s, %s);", own, samples, bucket, histogram,
         row, samples);
    const char *style = translator->options->bpftrace_json ? "_json" : "";
    if (map->aggregation == HOLDS_LHIST)
        LINE("bt_print_lhist%s(%" PRId64 ", %" PRId64 ", %" PRId64 ");", style, shape[0], shape[1], shape[2]);
    else
        LINE("bt_print_hist%s(%" PRId64 ", %" PRId64 ");", style, shape[0], divisor);
}

static void print_key(struct translator *translator, struct printing *printing, struct value key,
                      bool is_json) {
    value_list parts = key.type->kind == KIND_TUPLE ? key.parts : (value_list){&key, 1, 1};
    print_literal(translator, printing, is_json ? "\"" : "[");
    for (size_t i = 0; i < parts.count; i++) {
        print_literal(translator, printing, !i ? "" : is_json ? "," : ", ");
        print_value(translator, printing, parts.items[i], is_json ? PRINT_JSON_KEY : PRINT_TEXT);
    }
    print_literal(translator, printing, is_json ? "\": " : "]");
}

static struct value divided(struct translator *translator, struct value value, int64_t divisor) {
    if (divisor > 1 && value.type->kind == KIND_RECORD)
        value.parts.items[1] = divided(translator, value.parts.items[1], divisor);
    else if (divisor > 1 && value.type->kind <= KIND_INTEGER)
        value.text = TEXT(value.type->is_signed ? "(%s / %" PRId64 ")" : "bt_divide(%s, %" PRId64 ")",
                          value.text, divisor);
    return value;
}

static void print_element(struct translator *translator, struct element_of_map element, struct value key,
                          int64_t divisor) {
    const struct map *map = element.map;
    bool is_json = translator->options->bpftrace_json;
    struct printing printing = {"", ""};
    print_literal(translator, &printing, is_json ? "" : map->name);
    if (map->has_keys)
        print_key(translator, &printing, key, is_json);
    print_literal(translator, &printing, is_json ? "" : map->aggregation >= HOLDS_HIST ? ":\n" : ": ");
    if (map->aggregation >= HOLDS_HIST) {
        finish_printing(translator, printing);
        return print_histogram(translator, element, divisor);
    }
    divisor = map->aggregation == HOLDS_PLAIN && has_parts(map->value.type) ? 1 : divisor;
    print_value(translator, &printing, divided(translator, element_value(translator, element), divisor),
                is_json ? PRINT_JSON : PRINT_TEXT);
    print_literal(translator, &printing, is_json ? "" : "\n");
    finish_printing(translator, printing);
}

/* The elements come in ascending order, so the top ones are the last. An empty map prints nothing. */
static void print_elements(struct translator *translator, struct map *map, const char *length, int64_t top,
                           int64_t divisor) {
    bool is_json = translator->options->bpftrace_json;
    const char *type = map->aggregation >= HOLDS_HIST  ? "hist"
                       : map->aggregation >= HOLDS_AVG ? "stats"
                                                       : "map";
    const char *opening = TEXT("{\\\"type\\\": \\\"%s\\\", \\\"data\\\": {\\\"%s\\\": ", type, map->name);
    struct element_of_map element;
    struct value key = new_key(translator, map, &element);
    if (!map->has_keys) {
        if (map->aggregation >= HOLDS_HIST)
            LINE("if (!%s) return;", element_exists(translator, element));
        if (is_json)
            LINE("print(\"%s\");", opening);
        print_element(translator, element, key, divisor);
        add_line(translator, is_json ? "print(\"}}\\n\");" : "");
        return;
    }
    const char *skipped = new_name(translator, &translator->local_names, "skipped");
    const char *shown = new_name(translator, &translator->local_names, "shown");
    if (length)
        LINE("%s = %s - %" PRId64 ";", skipped, length, top);
    open_walk(translator, map, key, WALK_SORTED);
    if (length)
        LINE("if (%s-- > 0) continue;", skipped);
    if (is_json)
        LINE("print(%s++ ? \", \" : \"%s{\");", shown, opening);
    print_element(translator, element, key, divisor);
    add_line(translator, "}");
    if (is_json)
        LINE("if (%s) print(\"}}}\\n\");", shown);
}

const char *map_report(struct translator *translator, struct map *map, int64_t top, int64_t divisor) {
    const char *name = TEXT("%s__print%s%s", map->global, top ? TEXT("_top_%" PRId64, top) : "",
                            divisor > 1 ? TEXT("_in_%" PRId64 "s", divisor) : "");
    if (!is_new_helper(translator, name))
        return call_of(translator, name);
    const char *length = top && map->has_keys ? map_length(translator, map) : NULL;
    struct interruption interruption = open_function(translator, name);
    print_elements(translator, map, length, top, divisor > 1 ? divisor : 1);
    close_function(translator, interruption);
    return call_of(translator, name);
}
