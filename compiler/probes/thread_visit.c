/* thread.at_begin, thread.at_end and thread.now: handlers that run once for each thread that exists at that
 * moment (runtime/visit).
 *
 * With the suffix syscall.NAME they run only for the threads that are in that system call. These sites are
 * made from those of syscall.NAME by changing their event, so they have the same variables. */
#include "compiler/probes/registry.h"
#include "compiler/syntax/print.h"

#include <fnmatch.h>
#include <string.h>

enum {
    OWN_COMPONENTS = 2,
    /* The address of the thread's registers, the number of its call, and tapster's own task. */
    CONTEXT_WORDS = 3,
};

static const char *const moments[] = {"at_begin", "at_end", "now"};

static const struct {
    const char *name, *text;
} own_variables[] = {
    {"state", "__visited_state()"},
    {"on_cpu", "__visited_on_cpu()"},
    {"waited_ns", "__visited_waited_ns()"},
    {"syscall_nr", "__context(1)"},
    {"name", "(__context(1) < 0 ? \"\" : __syscall_name_or_number(__context(1)))"},
};

static string_list list_visit_patterns(struct probe_context *context, const char *first) {
    string_list patterns = {0};
    if (fnmatch(first, "thread", 0) != 0)
        return patterns;
    string_list calls = syscall_provider.list_patterns(context, "syscall");
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        const char *visit = arena_printf(context->arena, "thread.%s", moments[i]);
        vector_push(context->arena, &patterns, visit);
        vector_each (call, &calls)
            if (fnmatch("syscall.*", *call, 0) == 0 && !strstr(*call, ".return"))
                vector_push(context->arena, &patterns, arena_printf(context->arena, "%s.%s", visit, *call));
    }
    return patterns;
}

static site_list entry_sites(struct probe_context *context, struct resolution *resolution) {
    struct probe_point *call = arena_copy(context->arena, resolution->point, sizeof *call);
    call->components.items += OWN_COMPONENTS;
    call->components.count -= OWN_COMPONENTS;
    struct resolution entries = {.point = call, .from_wildcard = resolution->from_wildcard};
    syscall_provider.resolve(context, &entries);
    resolution->why = entries.why;
    return entries.sites;
}

static void resolve_visit(struct probe_context *context, struct resolution *resolution) {
    const struct probe_point *point = resolution->point;
    if (point->components.count == OWN_COMPONENTS)
        add_site(context, resolution, &thread_visit_provider, NULL,
                 (struct event){.syscall.key = EVERY_SYSCALL});
    else
        resolution->sites = entry_sites(context, resolution);
    vector_each (each, &resolution->sites) {
        struct site *site = *each;
        site->provider = &thread_visit_provider;
        site->point = probe_point_text(context->arena, point);
        site->event.kind = point_component(point, "at_begin") ? EVENT_THREAD_AT_BEGIN : EVENT_THREAD_AT_END;
        site->event.context_words = CONTEXT_WORDS;
        site_set_number(context->arena, site, "ends_run", point_component(point, "now") != NULL);
    }
}

static bool is_in_call(const struct site *site) {
    return site->event.syscall.key != EVERY_SYSCALL;
}

static const char *visit_script_variable(struct probe_context *context, const struct site *site,
                                         const char *name) {
    const char *text = is_in_call(site) ? syscall_provider.script_variable(context, site, name) : NULL;
    for (size_t i = 0; !text && i < COUNT_OF(own_variables); i++)
        if (strcmp(name, own_variables[i].name) == 0)
            text = own_variables[i].text;
    return text;
}

static string_list visit_script_variable_names(struct probe_context *context, const struct site *site) {
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(own_variables); i++)
        if (!is_in_call(site) || !syscall_provider.script_variable(context, site, own_variables[i].name))
            vector_push(context->arena, &names, own_variables[i].name);
    string_list of_call =
        is_in_call(site) ? syscall_provider.script_variable_names(context, site) : (string_list){0};
    vector_each (name, &of_call)
        vector_push(context->arena, &names, *name);
    return names;
}

static cvariable_list visit_variables(struct probe_context *context, const struct site *site) {
    return is_in_call(site) ? syscall_provider.variables(context, site) : (cvariable_list){0};
}

/* The call of __end_run_at_once() does nothing itself, but pulls in its tapset file, whose probe ends the
 * run. */
static const char *visit_guard(struct probe_context *context, const struct site *site) {
    bool has_target = traces_target_family(context->options);
    return arena_printf(context->arena, "%s%s", has_target ? "if (!target_set_pid(pid())) next;" : "",
                        site_attribute(site, "ends_run")->number ? "__end_run_at_once();" : "");
}

const struct provider thread_visit_provider = {
    .list_patterns = list_visit_patterns,
    .resolve = resolve_visit,
    .variables = visit_variables,
    .script_variable = visit_script_variable,
    .script_variable_names = visit_script_variable_names,
    .guard = visit_guard,
};
