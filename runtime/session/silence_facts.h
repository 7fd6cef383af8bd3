/* What is known of a run, for the report of silent probes (silence.h). */
#pragma once

#include "runtime/output/output.h"
#include "runtime/session/child.h"

/* The session sets the first group of fields. */
struct silence {
    struct output *output;
    const struct options *options;
    const struct child *child;
    bool is_bundled_tool; /* its user did not write the probes, and does not know them */
    bool has_observers;   /* the answer goes to metrics, --monitor or procfs files instead of the output */

    uint64_t items_at_start;
    int64_t start_ns, duration_ns;
    int64_t cpu_ns_at_start, target_cpu_ns;
    int64_t cgroup_ns_at_start, cgroup_cpu_ns;
};
