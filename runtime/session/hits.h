/* What became of each probe's hits: the report of -t, and the probes that skipped any. */
#pragma once

#include "runtime/output/output.h"

/* One probe point as the script has it. A wildcard's sites may have several handlers. */
struct probe_hits {
    struct location location;
    bool is_auxiliary, is_off;
    uint64_t skipped, metered_hits, metered_ns;
    struct statistic handled;
};

typedef VECTOR(struct probe_hits) probe_hits_list;

const char *point_of_probe(struct arena *arena, const struct probe_hits *probe);

void report_hits(struct output *output, bool were_timed);
/* If handlers took too much of a CPU and so ended the run, says so as an error, with what each probe cost. */
void report_overload(struct output *output);

enum probe_switch {
    SWITCH_ON,
    SWITCH_OFF,
    SWITCH_OVER, /* to the other state */
};

/* Returns the probes that --monitor can switch off, with their hits so far. */
probe_hits_list switchable_probes(struct arena *arena, const struct program *program);
void switch_probe(const struct program *program, const struct probe_hits *probe, enum probe_switch setting);
