/* Hands each hook's program to the attacher for its kind, in the order that makes the kernel
 * run the hooks of one event as they are listed. */
#include "runtime/attach/attach.h"

#include "compiler/base/progress.h"
#include "runtime/attach/groups.h"
#include "runtime/attach/return_pools.h"
#include "runtime/attach/task_timer.h"

#include "runtime/kernel/features.h"
#include "runtime/load/support.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    VERBOSITY_FOR_SITES = 1,
    VERBOSITY_FOR_LOG = 3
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
static bool note_failure(struct attaching *attaching, const struct attacher *attacher,
                         const struct hook *hook, int error) {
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

static bool attach_group(struct attaching *attaching, struct group *group);

/* Attaches the two halves of a session that has failed, which reports any function that is the cause. */
static bool attach_apart(struct attaching *attaching, struct group *entries, struct group *returns) {
    load_undiverted(attaching->attachments, entries);
    load_undiverted(attaching->attachments, returns);
    bool succeeded = attach_group(attaching, returns) && attach_group(attaching, entries);
    returns->is_in_session = true; /* its own turn may be yet to come */
    return succeeded;
}

static bool attach_group(struct attaching *attaching, struct group *group) {
    struct attachments *attachments = attaching->attachments;
    const struct hook *first = group->hooks.items[0];
    const struct attacher *attacher = group->attacher;
    if (attachments->stop_requests())
        return false;
    if (group->is_in_session)
        return true;
    struct group *returns = group->session_returns;
    if (returns && group->fd >= 0 &&
        link_session(attachments, group->hooks, group->fd, group->request.expected_attach_type) == 0)
        return true;
    if (returns)
        return attach_apart(attaching, group, returns);
    if (group->is_diverted && attacher->attach_diverted(attachments, first, group->fd))
        return true;
    if (group->is_diverted)
        load_undiverted(attachments, group);

    int fd = group->fd;
    if (group->is_prepared && fd < 0 && is_refusal(&group->request, fd)) {
        if (first->if_refused)
            return go_on_without(attaching, first);
        report_refusal(attaching->maps, &group->code, &group->request, attaching->diagnostics,
                       attaching->verbosity);
        return false;
    }
    if (fd >= 0 && group->is_batch) {
        failure_list failed = {0};
        attacher->attach_batch(attachments, group->hooks, fd, &failed);
        vector_each (failure, &failed)
            if (!note_failure(attaching, attacher, failure->hook, failure->error))
                return false;
        return true;
    }
    vector_each (hook, &group->hooks) {
        if (attachments->stop_requests())
            return false;
        progress_count("arming probes", attachments->links.count, attaching->program->hooks.count);
        int error = fd < 0 ? fd : attacher->attach(attachments, *hook, fd);
        if (error && !note_failure(attaching, attacher, *hook, error))
            return false;
    }
    return true;
}

static bool runs_newest_first(const struct group *group) {
    const struct event *event = &group->hooks.items[0]->event;
    return group->attacher->newest_first || (event->kind == EVENT_KRETPROBE && event->function.is_on_graph);
}

static enum attach_order order_of(const struct group *group) {
    const struct event *event = &group->hooks.items[0]->event;
    return event->kind == EVENT_TRACEPOINT ? event->tracepoint.order : ATTACH_IN_TURN;
}

static void detach(struct attachments *attachments, int earlier_requests) {
    finish_loading(attachments);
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

struct attachments *load_program(const struct program *program, const struct maps *maps,
                                 struct diagnostics *diagnostics, int (*stop_requests)(void)) {
    struct arena arena = {0};
    struct attachments *attachments = arena_new(&arena, struct attachments);
    attachments->arena = arena;
    attachments->target = program->target;
    attachments->maps = maps;
    attachments->diagnostics = diagnostics;
    attachments->stop_requests = stop_requests;
    start_loading(attachments, program);
    return attachments;
}

void await_programs(struct attachments *attachments) {
    finish_loading(attachments);
}

bool attach_program(struct attachments *attachments, const struct program *program, int verbosity) {
    const struct maps *maps = attachments->maps;
    struct diagnostics *diagnostics = attachments->diagnostics;
    struct attaching attaching = {.attachments = attachments,
                                  .program = program,
                                  .maps = maps,
                                  .diagnostics = diagnostics,
                                  .verbosity = verbosity};
    group_list groups = attachments->groups;
    vector_each (group, &groups)
        attachments->return_batch_count +=
            (*group)->is_batch && (*group)->hooks.items[0]->event.kind == EVENT_KRETPROBE;
    prepare_for_absent_pages(attachments, program, maps);
    progress_note("arming probes");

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
        return false;
    }
    if (attaching.failures)
        report_warning(diagnostics, attaching.first_failure->location,
                       "%zu site%s could not be probed, such as %s%s", attaching.failures,
                       attaching.failures == 1 ? "" : "s", attaching.first_failure->point,
                       verbosity < VERBOSITY_FOR_SITES ? "; -v says why" : "");
    if (attaching.denial && !diagnostics->hide_warnings)
        report_note(diagnostics, (struct location){0}, "%s", attaching.denial);
    return true;
}

static uint64_t recursion_misses(int program_fd) {
    struct bpf_prog_info info = {0};
    uint32_t size = sizeof info;
    return bpf_obj_get_info_by_fd(program_fd, &info, &size) == 0 ? info.recursion_misses : 0;
}

/* When the kernel skips the entry of a session, it skips the return too, and counts one miss. */
struct kernel_misses attachments_misses(const struct attachments *attachments) {
    struct kernel_misses misses = {0};
    vector_each (fd, &attachments->programs)
        misses.nested += recursion_misses(*fd);
    vector_each (group, &attachments->groups)
        if ((*group)->session_returns)
            misses.nested += recursion_misses((*group)->fd);
    vector_each (link, &attachments->links) {
        if (link->kind == EVENT_KPROBE)
            misses.nested += kprobe_link_misses(link);
        if (link->kind == EVENT_KRETPROBE || link->is_session)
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
