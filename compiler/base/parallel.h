/* Spreads independent pieces of work over threads. */
#pragma once

#include <stddef.h>

typedef void parallel_work(void *data, size_t index);

/* Calls `work` for each index below `count`, on up to `most_threads` threads, 64 at most, including the
 * caller's, and returns when all calls have. The other threads take no signal. */
void run_in_parallel(parallel_work *work, void *data, size_t count, size_t most_threads);

/* How many threads to use for work that keeps a CPU busy. They are few, as the host has its own work. */
size_t busy_thread_count(void);
