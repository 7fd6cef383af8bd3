/* Resolves .callee and .callees, which probe the functions that another function calls. The kernel's provider
 * and that of programs both use this file. */
#pragma once

#include "compiler/probes/source_point.h"

#define CALLEE_ENDS(FORMS, start) FORMS(start), FORMS(start ".call"), FORMS(start ".return")
/* Expands to the patterns of all callee points that begin with `start`. The caller's macro FORMS turns each
 * of them into the provider's own patterns. */
#define CALLEE_FORMS(FORMS, start)                                                \
    CALLEE_ENDS(FORMS, start ".callee(S)"), CALLEE_ENDS(FORMS, start ".callees"), \
        CALLEE_ENDS(FORMS, start ".callees(N)")

bool names_callees(const struct probe_point *point);

/* Finds the callees that the point names, in the image's DWARF. `pattern` matches their callers. Sets the
 * resolution's `why` if the callers exist but have no matching callee. */
code_place_list find_callee_code(struct probe_context *context, struct resolution *resolution,
                                 struct image *image, const struct source_pattern *pattern);

/* Returns the point without .callee or .callees, since pp() names a callee's site as a probe on the
 * callee. */
const struct probe_point *point_without_callees(struct arena *arena, const struct probe_point *point);

/* Returns a statement that skips the hit unless the callee was reached by one of the place's call paths, or
 * "" if any caller will do. `address` is that of the probe; for a return probe, that of its entry probe. */
const char *callee_guard(struct arena *arena, const struct code_place *place, uint64_t address,
                         bool is_return);
