/* Finds the function that an alias names without reading /proc/kallsyms, which would take most of a short
 * run. */
#pragma once

#include "compiler/probes/kernel_site.h"
#include "compiler/probes/source_point.h"

/* Adds its place, and returns true, if it is one whole function with no part or clone. */
bool find_plain_function(struct probe_context *context, const struct probe_point *point,
                         const struct source_pattern *pattern, kernel_place_list *places);
