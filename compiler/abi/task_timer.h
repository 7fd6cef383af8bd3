/* A "task timer" is a timer whose handler asks about the current task, as with execname(). The handler runs
 * in the interrupt of a perf event, and sees whichever task was interrupted. This is its schedule, in the
 * heap. */
#pragma once

#include "compiler/abi/heap.h"

struct task_timer {
    word period_ns, jitter_ns;
    word due_ns; /* of the next tick, on the monotonic clock; 0 until the session starts the timer */
    word missed; /* ticks for which the kernel ran no handler */
};
