/* Decides how a site tells whether a hit belongs to the cgroup of --cgroup or --container.
 *
 * Most hits belong to the current task. But a wakeup, a completed disk request or a received packet fires in
 * whichever task happens to run. Such a hit belongs to the owner of the task, request or socket that is its
 * argument, so the rule for a tracepoint or a kernel function follows from the types of its parameters.
 *
 * The record of a trace event has no such pointer. So a "judge" on the same raw tracepoint runs just before
 * the record's handler, and leaves a note for the thread if the hit counts. The kernel calls them in the
 * order of their attachment, unless another tracer has opened the record's perf event first. A third handler
 * runs last, and counts a note that nobody took as a loss, so that it is never taken for a later hit. */
#pragma once

#include "compiler/probes/provider.h"

struct confinement {
    /* The current task must be in the cgroup. That is tested before the handler does anything else. */
    bool tests_current_task;
    /* Statements that end in `next` for the hits to leave out, or "". They run after the site's guard. */
    const char *guard;
    /* The site is a return, by when the argument may have been freed. The handler needs one at the call's
     * entry, which makes the test. */
    bool is_decided_at_entry;
    const char *judge; /* the test of the site's judge, or NULL if it needs none */
};

/* `used` lists the $variables that the handler mentions. */
struct confinement confine_site(struct probe_context *context, const struct site *site,
                                const string_list *used);

/* For a site with a judge: the judge's site, or that of the handler which runs last. */
struct site *judging_site(struct probe_context *context, const struct site *site, const string_list *used,
                          enum attach_order order);
