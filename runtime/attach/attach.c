/* Loads each hook's program and hands it to the attacher for its kind, in the order that makes the kernel
 * run the hooks of one event as they are listed. */
#include "runtime/attach/attach.h"

#include "compiler/base/progress.h"
#include "runtime/attach/links.h"
#include "runtime/attach/return_pools.h"
#include "runtime/attach/task_timer.h"

#include "runtime/kernel/features.h"
#include "runtime/load/support.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    VERBOSITY_FOR_SITES = 1,
    VERBOSITY_FOR_LOG = 3
};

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

/* Hooks that share one loaded program. A "batch" is a group attached through kprobe_multi or uprobe_multi. */
struct group {
    hook_list hooks;
    bool is_batch;
};

struct attaching {
    struct attachments *attachments;
    const struct program *program;
    const struct maps *maps;
    struct diagnostics *diagnostics;
    int verbosity;
    size_t failures; /* of hooks that may fail */
    const struct hook *first_failure;
    const char *denial;           /* why the kernel denied permission for one of them, or NULL */
    struct dictionary sites_left; /* for each point of the script, a size_t: its hooks that have not failed */
    const char *last_warning;     /* from a hook's if_refused, which several may share */
};

/* Whether a load failed because of the program's code, rather than because of its attach point. In the second
 * case an empty program fails too. */
static bool is_refusal(const struct load_request *request, int error) {
    if (error == -EMFILE || error == -ENOMEM || error == -EINTR || error == -EAGAIN)
        return false;
    if (error == -E2BIG) /* also the answer to a request with fields that the kernel does not know */
        return true;
    int fd = load_empty_program(request);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static void report_refusal(const struct maps *maps, const struct bytecode *bytecode,
                           const struct load_request *request, struct diagnostics *diagnostics,
                           int verbosity) {
    if (report_missing_feature(bytecode, diagnostics))
        return;
    const char *restriction = load_restriction();
    if (restriction) {
        report_error(diagnostics, bytecode->location, "%s", restriction);
        return;
    }
    report_error(diagnostics, bytecode->location, "the kernel's verifier refused the code for this probe");
    report_note(diagnostics, (struct location){0},
                "this is a bug in tapster: please report it, with the script and the output of -vvv");
    char *log = verbosity >= VERBOSITY_FOR_LOG ? verifier_log(maps, bytecode, request, VERIFIER_TRACE) : NULL;
    if (log)
        fputs(log, diagnostics->stream);
    free(log);
}

int load_or_report(const struct maps *maps, const struct bytecode *bytecode,
                   const struct load_request *request, struct diagnostics *diagnostics, int verbosity) {
    int fd = load_bytecode(maps, bytecode, request);
    if (fd < 0 && is_refusal(request, fd))
        report_refusal(maps, bytecode, request, diagnostics, verbosity);
    else if (fd < 0)
        report_error(diagnostics, bytecode->location, "cannot load a program: %s", kernel_error_text(fd));
    return fd;
}

static size_t *sites_left_of(struct attaching *attaching, const struct hook *hook) {
    struct arena *arena = &attaching->attachments->arena;
    const char *key =
        arena_printf(arena, "%p %zu", (const void *)hook->location.source, (size_t)hook->location.offset);
    size_t *count = dictionary_get(&attaching->sites_left, key);
    if (!count)
        dictionary_put(arena, &attaching->sites_left, key, count = arena_new(arena, size_t));
    return count;
}

/* Counts a failure, and returns whether the hook's point is left with no site although it needs one. */
static bool was_last_site(struct attaching *attaching, const struct hook *hook) {
    if (!attaching->sites_left.count)
        vector_each (other, &attaching->program->hooks)
            ++*sites_left_of(attaching, other);
    return --*sites_left_of(attaching, hook) == 0 && !hook->is_optional;
}

/* Reports or counts a hook that could not be attached. Returns whether the run can go on. */
static bool note_failure(struct attaching *attaching, const struct hook *hook, int error) {
    const struct attacher *attacher = attachers[hook->event.kind];
    const char *reason = attacher->explain ? attacher->explain(hook, error) : NULL;
    if (!reason)
        reason = kernel_error_text(error);
    bool is_lasting = error == -EMFILE || error == -ENOMEM;
    if (is_lasting || !(hook->may_fail || hook->event.is_one_of_many)) {
        report_error(attaching->diagnostics, hook->location, "cannot probe %s: %s", hook->point, reason);
        return false;
    }
    if (was_last_site(attaching, hook)) {
        report_error(attaching->diagnostics, hook->location,
                     "cannot probe any site of this point, such as %s: %s", hook->point, reason);
        return false;
    }
    if (attaching->verbosity >= VERBOSITY_FOR_SITES)
        report_warning(attaching->diagnostics, (struct location){0}, "cannot probe %s: %s", hook->point,
                       reason);
    if (!attaching->denial && is_denial(error))
        attaching->denial = reason;
    if (!attaching->failures++)
        attaching->first_failure = hook;
    return true;
}

static bool go_on_without(struct attaching *attaching, const struct hook *hook) {
    if (*hook->if_refused && hook->if_refused != attaching->last_warning)
        report_warning(attaching->diagnostics, hook->location, "%s", hook->if_refused);
    attaching->last_warning = hook->if_refused;
    return true;
}

static bool attach_group(struct attaching *attaching, const struct group *group) {
    struct attachments *attachments = attaching->attachments;
    const struct hook *first = group->hooks.items[0];
    const struct attacher *attacher = attachers[first->event.kind];
    if (attachments->stop_requests())
        return false;
    if (attacher->attach_otherwise && attacher->attach_otherwise(attachments, attaching->maps, first))
        return true;
    struct load_request request = attacher->request;
    request.site = first->site;
    if (group->is_batch)
        request.expected_attach_type = attacher->batch_type;

    struct bytecode code =
        attacher->adapt ? attacher->adapt(&attachments->arena, first->bytecode) : *first->bytecode;
    int fd = attacher->prepare ? attacher->prepare(attachments, first, &request) : 0;
    if (fd == 0 && (fd = load_bytecode(attaching->maps, &code, &request)) < 0 && is_refusal(&request, fd)) {
        if (first->if_refused)
            return go_on_without(attaching, first);
        report_refusal(attaching->maps, &code, &request, attaching->diagnostics, attaching->verbosity);
        return false;
    }
    if (fd >= 0)
        vector_push(&attachments->arena, &attachments->programs, fd);

    if (fd >= 0 && group->is_batch) {
        failure_list failed = {0};
        attacher->attach_batch(attachments, group->hooks, fd, &failed);
        vector_each (failure, &failed)
            if (!note_failure(attaching, failure->hook, failure->error))
                return false;
        return true;
    }
    vector_each (hook, &group->hooks) {
        if (attachments->stop_requests())
            return false;
        progress_count("arming probes", attachments->links.count, attaching->program->hooks.count);
        int error = fd < 0 ? fd : attacher->attach(attachments, *hook, fd);
        if (error && !note_failure(attaching, *hook, error))
            return false;
    }
    return true;
}

typedef VECTOR(struct group *) group_list;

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

static bool runs_newest_first(const struct group *group) {
    const struct event *event = &group->hooks.items[0]->event;
    return attachers[event->kind]->newest_first ||
           (event->kind == EVENT_KRETPROBE && event->function.is_on_graph);
}

static enum attach_order order_of(const struct group *group) {
    const struct event *event = &group->hooks.items[0]->event;
    return event->kind == EVENT_TRACEPOINT ? event->tracepoint.order : ATTACH_IN_TURN;
}

static void detach(struct attachments *attachments, int earlier_requests) {
    stop_sampling(attachments);
    size_t left = close_links(attachments, earlier_requests);
    if (left)
        report_note(attachments->diagnostics, (struct location){0},
                    "the last %zu probes trace nothing, and are being removed in the background", left);
    vector_each (fd, &attachments->programs)
        close(*fd);
    struct arena arena = attachments->arena;
    arena_free(&arena);
}

struct attachments *attach_program(const struct program *program, const struct maps *maps,
                                   struct diagnostics *diagnostics, int verbosity,
                                   int (*stop_requests)(void)) {
    struct arena arena = {0};
    struct attachments *attachments = arena_new(&arena, struct attachments);
    attachments->arena = arena;
    attachments->target = program->target;
    attachments->maps = maps;
    attachments->diagnostics = diagnostics;
    attachments->stop_requests = stop_requests;
    struct attaching attaching = {.attachments = attachments,
                                  .program = program,
                                  .maps = maps,
                                  .diagnostics = diagnostics,
                                  .verbosity = verbosity};
    progress_note("arming probes");
    group_list groups = group_hooks(&attachments->arena, program);
    if (groups.count)
        allow_many_descriptors();
    vector_each (group, &groups)
        attachments->return_batch_count +=
            (*group)->is_batch && (*group)->hooks.items[0]->event.kind == EVENT_KRETPROBE;
    prepare_for_absent_pages(attachments, program, maps);

    /* Handlers do nothing until the run starts, so only the order within a kind matters. */
    bool succeeded = true;
    for (size_t i = groups.count; succeeded && i-- > 0;)
        succeeded = !runs_newest_first(groups.items[i]) || attach_group(&attaching, groups.items[i]);
    for (enum attach_order order = ATTACH_FIRST; order <= ATTACH_LAST; order++)
        vector_each (group, &groups)
            if (succeeded && order_of(*group) == order && !runs_newest_first(*group))
                succeeded = attach_group(&attaching, *group);
    if (!succeeded) {
        detach(attachments, 0);
        return NULL;
    }
    if (attaching.failures)
        report_warning(diagnostics, attaching.first_failure->location,
                       "%zu site%s could not be probed, such as %s%s", attaching.failures,
                       attaching.failures == 1 ? "" : "s", attaching.first_failure->point,
                       verbosity < VERBOSITY_FOR_SITES ? "; -v says why" : "");
    if (attaching.denial && !diagnostics->hide_warnings)
        report_note(diagnostics, (struct location){0}, "%s", attaching.denial);
    return attachments;
}

struct kernel_misses attachments_misses(const struct attachments *attachments) {
    struct kernel_misses misses = {0};
    vector_each (fd, &attachments->programs) {
        struct bpf_prog_info info = {0};
        uint32_t size = sizeof info;
        if (bpf_obj_get_info_by_fd(*fd, &info, &size) == 0)
            misses.nested += info.recursion_misses;
    }
    vector_each (link, &attachments->links) {
        if (link->kind == EVENT_KPROBE)
            misses.nested += kprobe_link_misses(link);
        else if (link->kind == EVENT_KRETPROBE)
            misses.returns += kprobe_link_misses(link);
    }
    add_sampling_misses(attachments->sampling, &misses);
    misses.ticks = missed_task_ticks(attachments);
    return misses;
}

void detach_program(struct attachments *attachments) {
    if (attachments)
        detach(attachments, attachments->stop_requests());
}
