/* What @perf reads: the count of a perf event for one thread alone.
 *
 * BPF cannot read a per-thread event that new threads inherit, so each counter is one event on each CPU. When
 * a thread is switched in, the CPU's count is subtracted from its total. When it is switched out, the CPU's
 * count is added. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    MOST_COUNTERS = 8,
    MOST_COUNTED_THREADS = 32768,
};

/* The index in MAP_COUNTERS. */
#define COUNTER_INDEX(cpu, counter) ((cpu)*MOST_COUNTERS + (counter))

/* A value of MAP_THREAD_COUNTS, whose key is the address of the task. */
struct thread_counts {
    word totals[MOST_COUNTERS]; /* while the thread runs: minus the CPU's count when it was switched in */
    word unknown;               /* a bit for each counter whose total is not known */
    word is_running;
};
