/* The list that probe points are matched against. */
#include "compiler/probes/registry.h"

const struct provider *const providers[] = {
    &input_provider,
    &procfs_provider,
    &procfs_reply_provider,
    &lifetime_provider,
    &timer_provider,
    &tracepoint_provider,
    &kernel_function_provider,
    &perf_provider,
    &counter_provider,
    &syscall_provider,
    NULL,
};
