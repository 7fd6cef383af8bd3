/* The functions that the guards call are in tapsets/confinement.stp. */
#include "compiler/probes/confinement.h"

#include "compiler/probes/interrupts.h"
#include "compiler/probes/kernel_site.h"
#include "compiler/syntax/print.h"

#include <fnmatch.h>
#include <string.h>

#define CURRENT_TASK "__is_confined()"
#define NOBODY "__has_no_owner()"

/* The first row with the type of one of the site's parameters applies. */
static const struct owner {
    const char *type, *test;
    bool needs_io_controller;
} owners[] = {
    {"struct task_struct*", "task_in_target_cgroup", false},
    {"struct request*", "__owns_request", true},
    {"struct scsi_cmnd*", "__owns_scsi_command", true},
    {"struct bio*", "__owns_bio", true},
    {"struct bdi_writeback*", "__owns_writeback", false},
    {"struct writeback_control*", "__owns_writeback_control", false},
    {"struct sock*", "__owns_socket", false},
    {"struct sk_buff*", "__owns_packet", false},
};

/* These lists hold patterns for the names of tracepoints and functions, separated by |. */
static const char of_current_task[] = "finish_task_switch*|schedule_tail|sched_tick|scheduler_tick|"
                                      "update_process_times";
/* A signal concerns both its sender and its receiver. */
static const char of_both_tasks[] = "*signal*|*send_sig*|*kill*|*ptrace*|sched_wait_task";
/* The kernel does these for the whole machine, in interrupts or in threads of its own. */
static const char of_nobody[] = "irq_handler_e*|softirq_e*|tasklet_e*|*timer_expire_e*|workqueue_execute_*|"
                                "napi_poll|cpu_idle";

static bool is_tracepoint(enum event_kind kind) {
    return kind == EVENT_TRACEPOINT || kind == EVENT_TRACE_RECORD;
}

static bool has_name_in(struct arena *arena, const struct site *site, const char *patterns) {
    const struct attribute *function = site_attribute(site, "function");
    const char *name = is_tracepoint(site->event.kind) ? site->event.tracepoint.name
                       : function                      ? function->string
                                                       : NULL;
    return name && fnmatch(arena_printf(arena, "@(%s)", patterns), name, FNM_EXTMATCH) == 0;
}

static bool has_type(const struct cvariable *variable, const char *type) {
    return variable->is_parameter && variable->expression && strcmp(ctype_name(variable->type), type) == 0;
}

static const char *value_of(struct arena *arena, const struct cvariable *variable) {
    return arena_printf(arena, variable->in_memory ? "__read_kernel(%s, 8)" : "%s", variable->expression);
}

static const char *first_of_type(struct arena *arena, const cvariable_list *variables, const char *type) {
    vector_each (variable, variables)
        if (has_type(variable, type))
            return value_of(arena, variable);
    return NULL;
}

/* A disk request names the nearest cgroup that has the io controller, which may be one above ours. */
static const char *without_io_controller(struct probe_context *context, const struct site *site) {
    const struct target_cgroup *cgroup = &context->options->cgroup;
    const char *why = arena_printf(
        context->arena,
        "the kernel does not record which disk requests belong to %s, as its io controller is off; write +io "
        "to cgroup.subtree_control in each cgroup above it, or give its systemd unit IOAccounting=yes",
        cgroup->description);
    return site->event.is_one_of_many
               ? NOBODY
               : arena_printf(context->arena, "__refuse(%s)", quoted_text(context->arena, why));
}

static const char *test_of_owner(struct probe_context *context, const struct site *site,
                                 const struct owner *owner, const cvariable_list *variables) {
    struct arena *arena = context->arena;
    if (owner->needs_io_controller && !context->options->cgroup.has_io_controller)
        return without_io_controller(context, site);
    const char *first = first_of_type(arena, variables, owner->type);
    const char *test = arena_printf(arena, "%s(%s)", owner->test, first);
    const char *packet = first_of_type(arena, variables, "struct sk_buff*");
    if (strcmp(owner->type, "struct sock*") == 0 && packet)
        return arena_printf(arena, "(%s ? %s : __owns_packet(%s))", first, test, packet);
    if (owner != owners)
        return test;
    test = has_name_in(arena, site, of_both_tasks) ? "__is_own_work()" : "0";
    vector_each (variable, variables)
        if (has_type(variable, owner->type))
            test = arena_printf(arena, "%s || %s(%s)", test, owner->test, value_of(arena, variable));
    return test;
}

/* The fields of a record have names such as next_pid. */
static bool mentions_task(const string_list *used, const char *name) {
    vector_each (each, used)
        if (strncmp(*each, name, strlen(name)) == 0 || **each == '$') /* $$vars and $$parms have them all */
            return true;
    return false;
}

/* A context switch is two events: one task leaves, and another arrives. A handler sees those that it asks
 * about. So one that notes when $prev went to sleep never gets an outsider, whose waking it would miss. */
static const char *test_of_arriving(struct arena *arena, const cvariable_list *variables,
                                    const string_list *used) {
    vector_each (variable, variables)
        if (strcmp(variable->name, "next") == 0 && mentions_task(used, "next"))
            return arena_printf(arena, "task_in_target_cgroup(%s)", variable->expression);
    return NULL;
}

static const char *test_of_leaving(const string_list *used) {
    return mentions_task(used, "prev") ? CURRENT_TASK : "__asks_about_task() && " CURRENT_TASK;
}

static cvariable_list variables_of(struct probe_context *context, const struct site *site) {
    return site->provider->variables ? site->provider->variables(context, site) : (cvariable_list){0};
}

static bool runs_only_in_tasks(struct arena *arena, const struct site *site,
                               const cvariable_list *variables) {
    vector_each (variable, variables)
        if (variable->is_parameter && variable->type && only_tasks_pass(ctype_name(variable->type)))
            return true;
    return has_name_in(arena, site, of_current_task);
}

static const char *skip_unless(struct arena *arena, const char *test) {
    return arena_printf(arena, "if (!(%s)) next;", test);
}

static struct confinement confine_kernel_site(struct probe_context *context, const struct site *site,
                                              const string_list *used) {
    struct arena *arena = context->arena;
    const struct site *entry =
        is_return_site(site) && site->provider->entry_site ? site->provider->entry_site(context, site) : NULL;
    cvariable_list variables = variables_of(context, entry ? entry : site->raw_site ? site->raw_site : site);
    const struct confinement by_task = {.tests_current_task = true, .guard = ""};
    const char *test = NULL;
    bool is_switch = has_name_in(arena, site, "sched_switch");
    if (is_switch && !(test = test_of_arriving(arena, &variables, used)))
        return by_task;
    if (runs_only_in_tasks(arena, site, &variables))
        return by_task;
    if (has_name_in(arena, site, of_nobody))
        test = NOBODY;
    const char *timer = first_of_type(arena, &variables, "struct hrtimer*");
    if (timer && has_name_in(arena, site, "sched_cfs_period_timer"))
        test = arena_printf(arena, "__owns_period_timer(%s)", timer);
    for (const struct owner *owner = owners; !test && owner < owners + COUNT_OF(owners); owner++)
        if (first_of_type(arena, &variables, owner->type))
            test = test_of_owner(context, site, owner, &variables);
    if (!test)
        return (struct confinement){.tests_current_task = true,
                                    .guard = skip_unless(arena, "!__in_interrupt() || " NOBODY)};
    const char *judge = site->raw_site && strcmp(test, NOBODY) != 0 ? test : NULL;
    if (judge)
        test = "__take_verdict()";
    if (is_switch)
        test = arena_printf(arena, "%s || %s", test, test_of_leaving(used));
    return (struct confinement){
        .guard = entry ? "" : skip_unless(arena, test), .is_decided_at_entry = entry, .judge = judge};
}

struct confinement confine_site(struct probe_context *context, const struct site *site,
                                const string_list *used) {
    enum event_kind kind = site->event.kind;
    struct confinement confinement = {.guard = ""};
    if (visits_threads(kind))
        confinement.guard = skip_unless(context->arena, "task_in_target_cgroup(task_current())");
    else if (is_tracepoint(kind) || kind == EVENT_FENTRY || kind == EVENT_KPROBE || is_return_site(site))
        confinement = confine_kernel_site(context, site, used);
    else /* a timer is tested only if it later turns out to sample the current task */
        confinement.tests_current_task =
            kind == EVENT_TIMER || event_traits[kind].site_source != SITE_FROM_SESSION;

    /* The guard of a split function's part takes a note that every task leaves for it, so it must run. */
    if (confinement.tests_current_task && site->handovers.count) {
        confinement.tests_current_task = false;
        confinement.guard = arena_printf(context->arena, "%s%s", skip_unless(context->arena, CURRENT_TASK),
                                         confinement.guard);
    }
    return confinement;
}

static const char *judging_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    return site->data;
}

struct site *judging_site(struct probe_context *context, const struct site *site, const string_list *used,
                          enum attach_order order) {
    static const struct provider judging_provider = {.guard = judging_guard};
    struct arena *arena = context->arena;
    const char *lock_guard = lock_code_guard(site->event.tracepoint.name);
    struct site *judge = arena_copy(arena, site, sizeof *site);
    judge->provider = &judging_provider;
    judge->event = site->raw_site->event;
    judge->event.tracepoint.order = order;
    judge->data = order == ATTACH_FIRST
                      ? arena_printf(arena, "%s if (%s) __note_verdict()", lock_guard ? lock_guard : "",
                                     confine_site(context, site, used).judge)
                      : arena_printf(arena, "if (__take_verdict()) __has_no_owner()");
    return judge;
}
