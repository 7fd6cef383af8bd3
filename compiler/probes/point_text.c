#include "compiler/probes/point_text.h"

#include <string.h>

bool has_wildcard(const char *pattern) {
    return strpbrk(pattern, "*?[");
}

const char *point_string(const struct probe_point *point, const char *component) {
    const struct component *found = point_component(point, component);
    return found && found->argument && found->argument->kind == NODE_STRING ? found->argument->text : NULL;
}

struct probe_point *point_with_string(struct arena *arena, const struct probe_point *point,
                                      const char *component, const char *string) {
    struct probe_point *copy = arena_copy(arena, point, sizeof *point);
    copy->components.items =
        arena_copy(arena, point->components.items, point->components.count * sizeof(struct component));
    copy->components.capacity = copy->components.count;
    vector_each (part, &copy->components)
        if (strcmp(part->name, component) == 0)
            part->argument = node_string(arena, point->location, string);
    return copy;
}

bool point_is_from_library(const struct probe_point *point) {
    return point->location.source && point->location.source->is_library;
}
