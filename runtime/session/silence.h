/* An empty answer reads as "this is not the problem". So at the end of a run, one line names the probes that
 * stayed silent, with the likely cause. */
#pragma once

#include "runtime/output/output.h"
#include "runtime/session/child.h"

/* The session sets the first group of fields. */
struct silence {
    struct output *output;
    const struct options *options;
    const struct child *child;
    bool is_bundled_tool; /* whose user has not written the probes, and does not know them */
    bool has_observers;   /* which get the answer by other means than the output */

    uint64_t items_at_start;
    int64_t start_ns, duration_ns;
    int64_t cpu_ns_at_start, target_cpu_ns;
};

/* Call these as the probes begin and cease to fire. */
void silence_start(struct silence *silence);
void silence_stop(struct silence *silence);
/* Call it after the end probes. It says nothing of a run that never started. */
void report_silence(const struct silence *silence);
