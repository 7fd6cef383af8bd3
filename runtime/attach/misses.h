/* Hits that ran no handler because of the kernel's own limits. */
#pragma once

#include <stdint.h>

struct kernel_misses {
    uint64_t nested;  /* the hit came while a BPF program ran on the same CPU */
    uint64_t returns; /* more calls were under way than a return probe had room for */
    uint64_t pauses;  /* of perf events */
    uint64_t gaps;    /* between a CPU's coming online and the opening of its perf events */
    uint64_t cpus;    /* that are online, but lack a perf event */
    uint64_t ticks;   /* of task timers */
};
