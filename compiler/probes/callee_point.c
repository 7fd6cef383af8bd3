#include "compiler/probes/callee_point.h"

#include "compiler/probes/point_text.h"

#include <inttypes.h>
#include <string.h>

bool names_callees(const struct probe_point *point) {
    return point_component(point, "callee") || point_component(point, "callees");
}

static bool takes_any_caller(const struct options *options) {
    static const char name[] = "STAP_CALLEE_MATCHALL";
    vector_each (definition, &options->definitions)
        if (strncmp(*definition, name, strlen(name)) == 0 && strchr("=", (*definition)[strlen(name)]))
            return true;
    return false;
}

code_place_list find_callee_code(struct probe_context *context, struct resolution *resolution,
                                 struct image *image, const struct source_pattern *pattern) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    const struct component *all = point_component(point, "callees");
    bool only_calls = point_component(point, "call") || point_component(point, "return");
    struct callee_query query = {.pattern = all ? "*" : point_string(point, "callee"),
                                 .levels = all && all->argument ? all->argument->number : 1,
                                 .kinds = INSTANCES_CALLED | (only_calls ? 0 : INSTANCES_INLINED),
                                 .takes_any_caller = takes_any_caller(context->options)};
    if (query.levels < 1 || query.levels >= context->options->limits.MAXBACKTRACE)
        fail_at(context->diagnostics, point->location, "callees takes a depth from 1 to %" PRId64,
                context->options->limits.MAXBACKTRACE - 1);

    code_place_list callers = find_function_bodies(image, pattern);
    struct callees callees = find_callees(&callers, &query);
    if (callees.are_too_many)
        fail_at(context->diagnostics, point->location, "'%s' has too many callees at that depth",
                source_text_of(point));
    const char *jump =
        callees.jumped_to
            ? arena_printf(arena,
                           "tail calls, such as that of %s, leave no trace of their caller and are not seen; "
                           "-D STAP_CALLEE_MATCHALL takes calls from anywhere",
                           callees.jumped_to)
            : NULL;
    if (callees.places.count && jump)
        report_warning(context->diagnostics, point->location, "%s", jump);
    if (callers.count && !callees.places.count) {
        resolution->why = arena_printf(arena, "'%s' has no callee '%s' in %s", source_text_of(point),
                                       query.pattern, image_name(image));
        resolution->hint =
            jump ? jump
                 : "DWARF lists only the calls by name, within one file, of code built with optimization";
    }
    return callees.places;
}

const struct probe_point *point_without_callees(struct arena *arena, const struct probe_point *point) {
    if (!names_callees(point))
        return point;
    struct probe_point *shorter = arena_copy(arena, point, sizeof *point);
    memset(&shorter->components, 0, sizeof shorter->components);
    vector_each (component, &point->components)
        if (strcmp(component->name, "callee") != 0 && strcmp(component->name, "callees") != 0)
            vector_push(arena, &shorter->components, *component);
    return shorter;
}

/* Returns a script condition that holds if the stack has the path's return addresses. A program may be loaded
 * at any address, so its return addresses are compared as offsets from the probe. */
static const char *path_condition(struct arena *arena, const struct code_place *place, uint64_t address,
                                  const struct call_path *path) {
    const char *condition = "1";
    for (unsigned level = 1; path; path = path->outer, level++)
        condition = image_is_user_space(place->image)
                        ? arena_printf(arena, "%s && __user_caller_offset(%u) == %" PRId64, condition, level,
                                       (int64_t)(path->return_address - address))
                        : arena_printf(arena, "%s && __kernel_caller(%u) == %#" PRIx64, condition, level,
                                       path->return_address);
    return condition;
}

const char *callee_guard(struct arena *arena, const struct code_place *place, uint64_t address,
                         bool is_return) {
    if (!place || !place->call_paths.count)
        return "";
    const char *condition = "0";
    vector_each (path, &place->call_paths) {
        if (!*path)
            return "";
        condition = arena_printf(arena, "%s || %s", condition, path_condition(arena, place, address, *path));
    }
    return arena_printf(arena, "if (!%s(%s)) next;", is_return ? "@entry" : "", condition);
}
