/* Hits that ran no handler because of the kernel's own limits. */
#pragma once

#include <stdint.h>

struct kernel_misses {
    uint64_t nested;  /* the hit came while a BPF program ran on the same CPU */
    uint64_t returns; /* more calls were in progress than a return probe had room for */
    uint64_t pauses;  /* a perf event was throttled, or shared its counter */
    uint64_t gaps;    /* between a CPU's coming online and the opening of its perf events */
    uint64_t cpus;    /* CPUs that are online, but lack a perf event */
    uint64_t ticks;   /* missed ticks of task timers */
};
