/* A task timer is a timer probe whose handler runs in the interrupted task. It is a perf clock event on one
 * CPU, which ticks even while that CPU is idle. As with SystemTap, it is the CPU on which the run starts. */
#pragma once

#include <stdint.h>

struct attachments;

/* The first call starts the periods of the task timers. Later calls replace an event that has stopped
 * ticking, because its CPU has gone offline or has been idle for so long that the kernel throttles it. */
void tend_task_timers(struct attachments *attachments);
uint64_t missed_task_ticks(const struct attachments *attachments);
