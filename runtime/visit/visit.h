/* Runs the handlers of thread.at_begin or thread.at_end, once for each thread of the target or of the host.
 * No kernel handler may be running. */
#pragma once

#include "runtime/visit/thread.h"

struct visit {
    struct visit_services services;
    struct diagnostics *diagnostics;
    const struct options *options;
    enum event_kind kind;
    int ignored_pid; /* besides tapster itself; or 0 */
    bool (*should_go_on)(void *data);
};

/* Returns 0 or a negative errno value. */
int visit_threads(const struct visit *visit);
