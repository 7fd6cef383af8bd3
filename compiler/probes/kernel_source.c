#include "compiler/probes/kernel_source.h"

#include "compiler/probes/point_text.h"

#include <stdlib.h>
#include <string.h>

bool needs_dwarf(const struct probe_point *point, const struct source_pattern *pattern, size_t namesakes) {
    if (point_component(point, "inline") || point_component(point, "label"))
        return true;
    if (pattern->lines.count && point_component(point, "statement"))
        return true;
    bool narrows = pattern->lines.count || (pattern->file && strcmp(pattern->file, "*") != 0);
    return narrows && (namesakes != 1 || has_wildcard(pattern->function));
}

static int compare_with_place(const void *address, const void *place) {
    uint64_t left = *(const uint64_t *)address, right = ((const struct kernel_place *)place)->address;
    return (left > right) - (left < right);
}

struct kernel_place kernel_place_of(const struct code_place *code, const kernel_place_list *symbols) {
    const struct kernel_place *symbol =
        code->is_entry && symbols->count
            ? bsearch(&code->address, symbols->items, symbols->count, sizeof *symbol, compare_with_place)
            : NULL;
    struct kernel_place place =
        symbol ? *symbol : (struct kernel_place){.image = code->image, .address = code->address};
    place.function = code->function;
    place.is_entry = code->is_entry;
    place.is_global = code->is_external;
    place.code = code;
    return place;
}
