/* Advice on probe points that do not exist, for mistakes other than misspellings. */
#pragma once

#include "compiler/probes/provider.h"

/* `dotted_name` is the point without its arguments. Returns NULL if there is no advice. */
const char *remedy_for_point(struct probe_context *context, const struct probe_point *point,
                             const char *dotted_name);

/* If the name is that of a system call, a tracepoint, a kernel function or a well-known function of the C
 * library, returns a sentence with the point that probes it. Otherwise returns NULL. */
const char *remedy_for_event_name(struct probe_context *context, const char *name);
