#include "compiler/probes/source_point.h"

#include "compiler/probes/point_text.h"

const char *source_text_of(const struct probe_point *point) {
    const char *text = point_string(point, "function");
    return text ? text : point_string(point, "statement");
}

bool leaves_out_inlined(const struct probe_point *point) {
    return point_component(point, "call") || point_component(point, "return") ||
           point_component(point, "exported");
}

code_place_list find_source_code(struct image *image, const struct probe_point *point,
                                 const struct source_pattern *pattern) {
    if (point_component(point, "statement"))
        return find_statement_places(image, pattern, point_component(point, "nearest"));
    if (point_component(point, "label"))
        return find_label_places(image, pattern, point_string(point, "label"));
    if (point_component(point, "inline"))
        return find_function_places(image, pattern, INSTANCES_INLINED);
    return find_function_places(image, pattern,
                                INSTANCES_CALLED | (leaves_out_inlined(point) ? 0 : INSTANCES_INLINED));
}

static const char *nearby_lines(struct arena *arena, struct image *image,
                                const struct source_pattern *pattern) {
    code_place_list nearest = find_statement_places(image, pattern, true);
    if (!nearest.count)
        return NULL;
    return arena_printf(arena, "the nearest line with code is %s:%d, which .nearest would take",
                        nearest.items[0].file, nearest.items[0].line);
}

void explain_missing_source(struct arena *arena, struct image *image, const struct source_pattern *pattern,
                            struct resolution *resolution) {
    const struct probe_point *point = resolution->point;
    const char *text = source_text_of(point);
    struct source_pattern anywhere = {.function = pattern->function};
    code_place_list copies = {0};
    if (!has_wildcard(pattern->function))
        copies = find_function_places(image, &anywhere, INSTANCES_CALLED | INSTANCES_INLINED);
    size_t inlined = 0;
    vector_each (copy, &copies)
        inlined += copy->is_inlined;

    if (point_component(point, "label"))
        resolution->why = arena_printf(arena, "'%s' has no label '%s'", text, point_string(point, "label"));
    else if (point_component(point, "inline"))
        resolution->why =
            arena_printf(arena, "there is no inlined copy of '%s' in %s", text, image_name(image));
    else if (point_component(point, "statement"))
        resolution->why = arena_printf(arena, "there is no statement '%s' in %s", text, image_name(image));
    else if (inlined && inlined == copies.count && !pattern->file)
        resolution->why =
            arena_printf(arena, "'%s' is inlined everywhere, so it has no calls or returns", text);
    else
        resolution->why = arena_printf(arena, "there is no function '%s' in %s", text, image_name(image));

    if (point_component(point, "statement") && pattern->lines.count)
        resolution->hint = nearby_lines(arena, image, pattern);
    if (!resolution->hint && copies.count)
        resolution->hint = arena_printf(arena, "the function is %s", code_place_text(copies.items));
}
