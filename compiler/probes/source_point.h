/* Resolves probe points that name source code, for both the kernel and programs. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/kernel.h"

/* The function's name, file and lines, from a point's function(S) or statement(S). */
const char *source_text_of(const struct probe_point *point);

/* Whether the point excludes inlined copies, as .call, .return and .exported do. */
bool leaves_out_inlined(const struct probe_point *point);
/* What the point selects: functions, their inlined copies, statements or labels. */
code_place_list find_source_code(struct image *image, const struct probe_point *point,
                                 const struct source_pattern *pattern);

/* Sets the resolution's `why` and `hint` for a point that matches nothing although the image has DWARF. */
void explain_missing_source(struct arena *arena, struct image *image, const struct source_pattern *pattern,
                            struct resolution *resolution);
