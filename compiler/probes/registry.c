/* The list that probe points are matched against. */
#include "compiler/probes/registry.h"

const struct provider *const providers[] = {
    &input_provider,
    &procfs_provider,
    &prometheus_provider,
    &procfs_reply_provider,
    &lifetime_provider,
    &timer_provider,
    &tracepoint_provider,
    &kernel_function_provider,
    &perf_provider,
    &counter_provider,
    &process_function_provider,
    &process_address_provider,
    &process_stub_provider,
    &process_mark_provider,
    &process_life_provider,
    &process_call_provider,
    &syscall_provider,
    &thread_visit_provider,
    &python_function_provider,
    &trace_event_provider,
    &unavailable_provider,
    NULL,
};
