#pragma once

#include "compiler/probes/provider.h"

/* Returns the site of the raw tracepoint behind a trace event of `point`, or NULL if BTF describes none. */
const struct site *find_raw_site(struct probe_context *context, const struct probe_point *point,
                                 const char *name, bool is_one_of_many);
