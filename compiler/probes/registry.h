/* Every provider, by name. */
#pragma once

#include "compiler/probes/provider.h"

extern const struct provider input_provider;
extern const struct provider procfs_provider;
extern const struct provider prometheus_provider;
extern const struct provider procfs_reply_provider;
extern const struct provider lifetime_provider;
extern const struct provider timer_provider;
extern const struct provider tracepoint_provider;
extern const struct provider trace_event_provider;
extern const struct provider kernel_function_provider;
extern const struct provider syscall_provider;
extern const struct provider thread_visit_provider;
extern const struct provider perf_provider;
extern const struct provider counter_provider;
extern const struct provider process_function_provider;
extern const struct provider process_address_provider;
extern const struct provider process_stub_provider;
extern const struct provider process_mark_provider;
extern const struct provider process_life_provider;
extern const struct provider process_call_provider;
extern const struct provider python_function_provider;
extern const struct provider unavailable_provider;
