/* kernel.trace: the tracepoints of the kernel and of loaded modules, with the parameters that BTF gives. */
#include "compiler/probes/tracepoint.h"

#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/remedies.h"
#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"
#include "compiler/target/renamed.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *const tracepoint_patterns[] = {"kernel.trace(S)", "module(S).trace(S)", NULL};

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct tracepoint *)a)->name, ((const struct tracepoint *)b)->name);
}

/* `module` is a pattern, or NULL for the kernel and all modules. */
static tracepoint_list find_tracepoints(struct target *target, const char *module, const char *name) {
    tracepoint_list found = {0};
    if (!module)
        btf_find_tracepoints(target_kernel(target), name, &found);
    if (found.count && !has_wildcard(name))
        return found;

    image_list modules = target_modules_matching(target, module ? module : "*");
    vector_each (image, &modules)
        btf_find_tracepoints(*image, name, &found);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_names);
    return found;
}

static void add_tracepoint(struct probe_context *context, struct resolution *resolution,
                           const struct tracepoint *tracepoint, const char *system, bool is_one_of_many) {
    struct arena *arena = context->arena;
    struct prototype *prototype = arena_new(arena, struct prototype);
    *prototype = btf_tracepoint_prototype(tracepoint);

    const char *full_name =
        *system ? arena_printf(arena, "%s:%s", system, tracepoint->name) : tracepoint->name;
    const char *point =
        probe_point_text(arena, point_with_string(arena, resolution->point, "trace", full_name));
    struct site *site = add_site(context, resolution, &tracepoint_provider, point,
                                 (struct event){.kind = EVENT_TRACEPOINT,
                                                .context_words = prototype->parameters.count,
                                                .is_one_of_many = is_one_of_many,
                                                .tracepoint.name = tracepoint->name});
    site->image = image_is_module(tracepoint->image) ? tracepoint->image : NULL;
    site->data = prototype;
    site_set_string(arena, site, "module", image_name(tracepoint->image));
    site_set_string(arena, site, "name", tracepoint->name);
    site_set_string(arena, site, "system", system);
}

const struct site *find_raw_site(struct probe_context *context, const struct probe_point *point,
                                 const char *name, bool is_one_of_many) {
    struct resolution resolution = {.point = point};
    tracepoint_list found = find_tracepoints(context->target, NULL, name);
    if (!found.count)
        return NULL;
    add_tracepoint(context, &resolution, found.items, "", is_one_of_many);
    return resolution.sites.items[0];
}

static const char *missing_tracepoint_hint(struct probe_context *context, const char *module,
                                           const char *name) {
    const char *remedy = module ? NULL : remedy_for_event_name(context, basename(name));
    if (remedy || (remedy = hint_for_gone_tracepoint(context->target, name)))
        return remedy;
    struct near_matches matches = {.wanted = name};
    tracepoint_list all = find_tracepoints(context->target, module, "*");
    vector_each (tracepoint, &all)
        near_matches_offer(&matches, tracepoint->name);
    const char *hint = near_matches_hint(context->arena, &matches);
    return hint ? hint : "if it belongs to a module, load that first";
}

static void resolve_tracepoint(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    const char *module = point_string(resolution->point, "module");
    const char *text = point_string(resolution->point, "trace");
    const char *colon = strchr(text, ':');
    const char *name = colon ? colon + 1 : text;
    const char *wanted_system = colon ? arena_strndup(arena, text, colon - text) : "*";

    size_t sites_before = resolution->sites.count;
    tracepoint_list found = find_tracepoints(context->target, module, name);
    const char *system = NULL;
    vector_each (tracepoint, &found) {
        if (tracepoint > found.items && compare_names(tracepoint - 1, tracepoint) == 0)
            continue;
        system = target_tracepoint_system(context->target, tracepoint->name);
        if (!system && has_wildcard(name) && strcmp(wanted_system, "*") != 0) {
            resolution->why = "cannot tell which system a tracepoint belongs to without access to tracefs";
            resolution->hint = "run as root, or match tracepoints by name alone";
            return;
        }
        if (!system) /* names are unique, so the system that the script names can be trusted */
            system = has_wildcard(wanted_system) ? "" : wanted_system;
        else if (fnmatch(wanted_system, system, 0) != 0)
            continue;
        add_tracepoint(context, resolution, tracepoint, system, has_wildcard(name));
    }
    if (resolution->sites.count > sites_before)
        return;

    resolution->why = arena_printf(arena, "this kernel has no tracepoint '%s'", text);
    if (found.count == 1 && system && *system)
        resolution->hint = arena_printf(arena, "did you mean %s:%s?", system, found.items[0].name);
    else if (!point_is_from_library(resolution->point))
        resolution->hint = missing_tracepoint_hint(context, module, name);
}

/* Adds $exit_reason, which kvm_exit no longer passes. Scripts ask for it, and would fall back on a stale
 * value without it. */
static void restore_exit_reason(struct arena *arena, cvariable_list *variables) {
    if (variables->count == 2 && strcmp(variables->items[1].name, "isa") == 0) {
        struct cvariable reason = {.name = "exit_reason",
                                   .type = variables->items[1].type,
                                   .expression = "__kvm_exit_code(__context(0), __context(1))"};
        vector_push(arena, variables, reason);
    }
}

static cvariable_list tracepoint_variables(struct probe_context *context, const struct site *site) {
    struct prototype *prototype = site->data;
    vector_each (parameter, &prototype->parameters) {
        if (words_of(parameter->type) == 1)
            parameter->expression =
                arena_printf(context->arena, "__context(%td)", parameter - prototype->parameters.items);
        else
            parameter->why_unavailable = "the kernel does not pass BPF programs a value of its size";
    }
    cvariable_list variables = prototype->parameters;
    if (strcmp(site->event.tracepoint.name, "kvm_exit") == 0)
        restore_exit_reason(context->arena, &variables);
    return variables;
}

static const char *tracepoint_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    return lock_code_guard(site->event.tracepoint.name);
}

const struct provider tracepoint_provider = {
    .patterns = tracepoint_patterns,
    .resolve = resolve_tracepoint,
    .variables = tracepoint_variables,
    .guard = tracepoint_guard,
};
