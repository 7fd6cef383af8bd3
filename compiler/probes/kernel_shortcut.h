/* Finds the kernel function that a point names without reading /proc/kallsyms, which would take most of the
 * time of a short run. */
#pragma once

#include "compiler/probes/kernel_site.h"
#include "compiler/probes/source_point.h"

/* Adds the function's place and returns true, unless the function may have a part, a clone or a namesake. */
bool find_plain_function(struct probe_context *context, const struct probe_point *point,
                         const struct source_pattern *pattern, kernel_place_list *places);
