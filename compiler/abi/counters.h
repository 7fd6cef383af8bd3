/* What @perf reads: a thread's own share of a perf event.
 *
 * Each counter is one event on each CPU, since BPF cannot read an event that new threads inherit. A thread
 * adds the CPU's count to its total as it leaves the CPU, and subtracts it as it arrives. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    MOST_COUNTERS = 8,
    MOST_COUNTED_THREADS = 32768,
};

/* The index in MAP_COUNTERS. */
#define COUNTER_INDEX(cpu, counter) ((cpu)*MOST_COUNTERS + (counter))

/* In MAP_THREAD_COUNTS, under the address of the task. */
struct thread_counts {
    word totals[MOST_COUNTERS]; /* while it runs, less the CPU's count at its arrival */
    word unknown;               /* a bit for each counter that could not be followed */
    word is_running;
};
