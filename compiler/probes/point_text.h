/* For providers whose points name what they probe by shell patterns in strings. */
#pragma once

#include "compiler/probes/provider.h"

bool has_wildcard(const char *pattern);

/* The string of the point's component with that name, or NULL. */
const char *point_string(const struct probe_point *point, const char *component);
/* A copy in which that component, if there is one, has another string. */
struct probe_point *point_with_string(struct arena *arena, const struct probe_point *point,
                                      const char *component, const char *string);

/* Whether a tapset wrote the point. Such points try alternatives that are expected to fail, so finding near
 * matches for them would be time lost. */
bool point_is_from_library(const struct probe_point *point);
