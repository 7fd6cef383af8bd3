/* Points that name source code, in the kernel and in programs alike. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/kernel.h"

/* The function's name, file and lines, from a point's function(S) or statement(S). */
const char *source_text_of(const struct probe_point *point);

bool leaves_out_inlined(const struct probe_point *point);
/* What the point selects: functions, their inlined copies, statements or labels. */
code_place_list find_source_code(struct image *image, const struct probe_point *point,
                                 const struct source_pattern *pattern);

/* Says why the point, though its images have DWARF, has no place. */
void explain_missing_source(struct arena *arena, struct image *image, const struct source_pattern *pattern,
                            struct resolution *resolution);
