/* process.begin, .end, .thread and .syscall: the events that the kernel reports for any process.
 *
 * A handler of process.begin must run in the new process itself, where the first event is the return from
 * fork or exec. A process that is older than the run fires it when it next enters or leaves a system call. So
 * does a new process on an architecture where new tasks do not pass sys_exit. */
#include "compiler/arch/syscalls.h"
#include "compiler/probes/kernel_site.h"
#include "compiler/probes/process_scope.h"
#include "compiler/probes/registry.h"
#include "compiler/syntax/print.h"
#include "compiler/target/image.h"
#include "compiler/target/type_record.h"

static const char *const life_patterns[] = {
    PROCESS_FORMS(".begin"),
    PROCESS_FORMS(".end"),
    PROCESS_FORMS(".thread.begin"),
    PROCESS_FORMS(".thread.end"),
    NULL,
};

static const char *const call_patterns[] = {PROCESS_FORMS(".syscall"), PROCESS_FORMS(".syscall.return"),
                                            NULL};

/* `exclusion` is a script condition that holds for the events to leave out, or NULL. */
static void add_event(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const struct process_scope *scope, struct event event,
                      const char *exclusion) {
    struct site *site =
        add_site(context, resolution, provider, probe_point_text(context->arena, scope->point), event);
    site->image = scope->image;
    site->data = (void *)skip_if_either(context->arena, scope->exclusion, exclusion);
    site_set_number(context->arena, site, "is_process_event", true);
}

static struct event every_call(enum event_kind kind) {
    return (struct event){.kind = kind, .context_words = 2, .syscall.key = EVERY_SYSCALL};
}

static struct event tracepoint_event(const char *name) {
    return (struct event){.kind = EVENT_TRACEPOINT, .tracepoint.name = name};
}

/* Finds an event that fires before an exit or exec releases the process's memory, which a handler needs to
 * tell which program the process runs. Newer kernels have a tracepoint for that; on older ones `function` is
 * probed instead. Returns false after setting `why`. */
static bool find_early_event(struct probe_context *context, struct resolution *resolution,
                             const char *tracepoint, size_t parameters, const char *function,
                             struct event *event) {
    struct image *kernel = target_kernel(context->target);
    tracepoint_list found = {0};
    btf_find_tracepoints(kernel, tracepoint, &found);
    if (found.count && btf_tracepoint_prototype(found.items).parameters.count >= parameters) {
        *event = tracepoint_event(tracepoint);
        return true;
    }
    struct kernel_place place = {.image = kernel,
                                 .function = function,
                                 .symbol = function,
                                 .is_entry = true,
                                 .btf_id = btf_function_id(kernel, function)};
    struct resolution inner = {.point = resolution->point};
    add_kernel_sites(context, &inner, &kernel_function_provider, &(kernel_place_list){&place, 1, 1}, false);
    if (inner.sites.count)
        *event = inner.sites.items[0]->event;
    resolution->why = inner.why;
    return inner.sites.count;
}

/* As in SystemTap, exec ends one process and begins another. */
static void add_ends(struct probe_context *context, struct resolution *resolution,
                     const struct process_scope *scope) {
    bool of_thread = point_component(resolution->point, "thread");
    struct event exit = tracepoint_event("sched_process_exit"), exec = tracepoint_event("sched_process_exec");
    /* Since it gained its second parameter, sched_process_exit fires before the memory is released. */
    if (scope->image && !scope->pid &&
        !(find_early_event(context, resolution, "sched_process_exit", 2, "do_exit", &exit) &&
          find_early_event(context, resolution, "sched_prepare_exec", 0, "begin_new_exec", &exec)))
        return;
    add_event(context, resolution, &process_life_provider, scope, exit,
              of_thread ? "!__is_user_thread(0)" : "!__is_user_thread(1)");
    if (!of_thread)
        add_event(context, resolution, &process_life_provider, scope, exec, NULL);
}

static void add_beginnings(struct probe_context *context, struct resolution *resolution,
                           const struct process_scope *scope) {
    struct arena *arena = context->arena;
    const char *test = point_component(resolution->point, "thread") ? "__thread_begins" : "__process_begins";
    /* Each point keeps its own set of the tasks that it has seen. */
    const char *seen = arena_printf(arena, "__pid_set(\"%p\")", arena_alloc(arena, 1));
    const char *exclusion = arena_printf(arena, "!%s(%s)", test, seen);
    add_event(context, resolution, &process_life_provider, scope, every_call(EVENT_SYSCALL_ENTER), exclusion);
    add_event(context, resolution, &process_life_provider, scope, every_call(EVENT_SYSCALL_EXIT), exclusion);
    if (NEW_TASKS_RETURN)
        return;
    /* A new task may reuse an id from the set. This site only removes the id, and runs no handler. */
    struct event creation = tracepoint_event("task_newtask");
    creation.context_words = 1;
    add_event(context, resolution, &process_life_provider, scope, creation,
              arena_printf(arena, "__forget_new_task(%s)", seen));
}

static void resolve_life(struct probe_context *context, struct resolution *resolution) {
    process_scope_list scopes = find_event_scopes(context, resolution);
    vector_each (scope, &scopes)
        (point_component(resolution->point, "begin") ? add_beginnings : add_ends)(context, resolution, scope);
}

static const char *guard_of(struct probe_context *context, const struct site *site) {
    (void)context;
    return site->data;
}

static void resolve_call(struct probe_context *context, struct resolution *resolution) {
    bool is_return = point_component(resolution->point, "return");
    process_scope_list scopes = find_event_scopes(context, resolution);
    vector_each (scope, &scopes)
        add_event(context, resolution, &process_call_provider, scope,
                  every_call(is_return ? EVENT_SYSCALL_EXIT : EVENT_SYSCALL_ENTER), NULL);
}

static cvariable_list call_variables(struct probe_context *context, const struct site *site) {
    struct arena *arena = context->arena;
    bool is_return = site->event.kind == EVENT_SYSCALL_EXIT;
    cvariable_list variables = {0};
    struct cvariable variable = {.name = "syscall",
                                 .type = basic_type(target_kernel(context->target), "long"),
                                 .expression =
                                     is_return ? "__saved_syscall_number(__context(0))" : "__context(1)",
                                 .survives_return = true};
    vector_push(arena, &variables, variable);
    for (int n = 1; n <= (is_return ? 1 : SYSCALL_WORDS); n++) {
        variable.name = is_return ? "return" : arena_printf(arena, "arg%d", n);
        variable.expression = is_return ? "__context(1)" : arena_printf(arena, "long_arg(%d)", n);
        variable.is_parameter = !is_return;
        vector_push(arena, &variables, variable);
    }
    return variables;
}

static struct site *call_entry(struct probe_context *context, const struct site *site) {
    if (site->event.kind != EVENT_SYSCALL_EXIT)
        return NULL;
    struct site *entry = arena_copy(context->arena, site, sizeof *site);
    entry->event = every_call(EVENT_SYSCALL_ENTER);
    return entry;
}

const struct provider process_life_provider = {
    .patterns = life_patterns,
    .resolve = resolve_life,
    .guard = guard_of,
};

const struct provider process_call_provider = {
    .patterns = call_patterns,
    .resolve = resolve_call,
    .variables = call_variables,
    .entry_site = call_entry,
    .guard = guard_of,
};
