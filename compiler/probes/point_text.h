/* Helpers for the string arguments of probe points, such as the shell pattern in function("vfs_*"). */
#pragma once

#include "compiler/probes/provider.h"

bool has_wildcard(const char *pattern);

/* The string of the point's component with that name, or NULL. */
const char *point_string(const struct probe_point *point, const char *component);
/* Returns a copy of the point in which that component, if present, has `string` as its argument. */
struct probe_point *point_with_string(struct arena *arena, const struct probe_point *point,
                                      const char *component, const char *string);

/* Whether the point is written in a tapset. Tapsets try alternatives that are expected to fail, so it would
 * waste time to look for near matches to suggest. */
bool point_is_from_library(const struct probe_point *point);
