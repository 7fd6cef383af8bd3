/* What has become of the cgroup of --cgroup or --container during the run. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

/* The CPU time that the cgroup has used so far, or -1. */
int64_t cgroup_cpu_ns(const struct target_cgroup *cgroup);

/* The filter knows the cgroup by its id, which a restart changes. Returns a sentence that says so, or NULL if
 * no new cgroup has taken the place of the traced one. */
const char *cgroup_replacement(struct arena *arena, const struct target_cgroup *cgroup);

/* Returns why the cgroup had no events, or NULL if it does not show a reason. */
const char *why_cgroup_was_quiet(struct arena *arena, const struct target_cgroup *cgroup,
                                 int64_t used_cpu_ns);
