/* The verifier takes most of the time of a start, and checks any number of programs at once. */
#include "runtime/attach/groups.h"

#include "compiler/base/parallel.h"
#include "compiler/base/progress.h"
#include "runtime/attach/sessions.h"
#include "runtime/kernel/thread.h"

#include <errno.h>
#include <sys/resource.h>

static const struct attacher *const attachers[EVENT_KIND_COUNT] = {
    [EVENT_TRACEPOINT] = &tracepoint_attacher,
    [EVENT_TRACE_RECORD] = &trace_record_attacher,
    [EVENT_SYSCALL_ENTER] = &tracepoint_attacher,
    [EVENT_SYSCALL_EXIT] = &tracepoint_attacher,
    [EVENT_FENTRY] = &fentry_attacher,
    [EVENT_FEXIT] = &fexit_attacher,
    [EVENT_KPROBE] = &kprobe_attacher,
    [EVENT_KRETPROBE] = &kretprobe_attacher,
    [EVENT_PERF] = &perf_attacher,
    [EVENT_TASK_TIMER] = &task_timer_attacher,
    [EVENT_UPROBE] = &uprobe_attacher,
    [EVENT_URETPROBE] = &uprobe_attacher,
};

/* A handler's hooks are listed together, so ordering the groups by their first hooks keeps the handlers in
 * order. */
static group_list group_hooks(struct arena *arena, const struct program *program) {
    group_list groups = {0};
    struct dictionary shared = {0};
    vector_each (hook, &program->hooks) {
        enum event_kind kind = hook->event.kind;
        if (!attachers[kind])
            continue;
        bool is_batch = attachers[kind]->is_batched && attachers[kind]->is_batched(hook);
        const char *key = event_traits[kind].site_source == SITE_FROM_COOKIE
                              ? arena_printf(arena, "%p %d %d", (const void *)hook->bytecode, kind, is_batch)
                              : NULL;
        struct group *group = key ? dictionary_get(&shared, key) : NULL;
        if (!group) {
            group = arena_new(arena, struct group);
            group->attacher = attachers[kind];
            group->is_batch = is_batch;
            vector_push(arena, &groups, group);
            if (key)
                dictionary_put(arena, &shared, key, group);
        }
        vector_push(arena, &group->hooks, hook);
    }
    return groups;
}

static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void prepare(struct attachments *attachments, struct group *group) {
    const struct hook *first = group->hooks.items[0];
    const struct attacher *attacher = group->attacher;
    group->request = attacher->request;
    group->request.site = first->site;
    if (group->is_batch)
        group->request.expected_attach_type = attacher->batch_type;
    group->code = attacher->adapt ? attacher->adapt(&attachments->arena, first->bytecode) : *first->bytecode;
    group->fd = attacher->prepare ? attacher->prepare(attachments, first, &group->request) : 0;
    group->is_prepared = group->fd == 0;
    group->is_diverted = group->is_in_session = false;
    group->session_returns = NULL;
}

static void load_group(void *data, size_t index) {
    const struct attachments *attachments = data;
    struct group *group = attachments->groups.items[index];
    progress_count("loading probes", index, attachments->groups.count);
    if (group->is_in_session)
        group->fd = -ENOENT;
    else if (group->is_prepared)
        group->fd = load_bytecode(attachments->maps, &group->code, &group->request);
}

static void *load_groups(void *data) {
    const struct attachments *attachments = data;
    run_in_parallel(load_group, data, attachments->groups.count, busy_thread_count());
    return NULL;
}

/* Whether the session has programs of its own to load, or tables to read. */
static bool has_other_work(const struct program *program) {
    vector_each (hook, &program->hooks)
        if (hook->bytecode && !attachers[hook->event.kind])
            return true;
    return program->routine_caller || program->stack_needs;
}

void start_loading(struct attachments *attachments, const struct program *program) {
    attachments->groups = group_hooks(&attachments->arena, program);
    if (!attachments->groups.count)
        return;
    allow_many_descriptors();
    vector_each (item, &attachments->groups) {
        struct group *group = *item;
        prepare(attachments, group);
        group->is_diverted =
            group->attacher->divert &&
            group->attacher->divert(attachments, group->hooks.items[0], &group->code, &group->request);
    }
    join_sessions(attachments);
    attachments->is_loading = true;
    attachments->has_loader =
        has_other_work(program) && start_quiet_thread(&attachments->loader, load_groups, attachments) == 0;
}

static void keep_program(struct attachments *attachments, const struct group *group) {
    if (group->fd >= 0)
        vector_push(&attachments->arena, &attachments->programs, group->fd);
}

void finish_loading(struct attachments *attachments) {
    if (!attachments->is_loading)
        return;
    attachments->is_loading = false;
    if (attachments->has_loader)
        pthread_join(attachments->loader, NULL);
    else
        load_groups(attachments);
    vector_each (group, &attachments->groups)
        keep_program(attachments, *group);
}

void load_undiverted(struct attachments *attachments, struct group *group) {
    prepare(attachments, group);
    group->fd = load_bytecode(attachments->maps, &group->code, &group->request);
    keep_program(attachments, group);
}
