/* Decides how a site tells whether a hit belongs to the cgroup of --cgroup or --container.
 *
 * Most hits belong to the current task. But a wakeup, a completed disk request or a received packet fires in
 * whichever task happens to run. Such a hit belongs to the owner of the task, request or socket that is its
 * argument, so the rule for a tracepoint or a kernel function follows from the types of its parameters. */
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
};

/* `used` lists the $variables that the handler mentions. */
struct confinement confine_site(struct probe_context *context, const struct site *site,
                                const string_list *used);

/* Whether a site with these parameters belongs to the owner of one of them, and not to the current task. */
bool has_owning_parameter(const cvariable_list *parameters);
