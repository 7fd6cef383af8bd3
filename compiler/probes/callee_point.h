/* .callee and .callees, in the kernel and in programs alike. */
#pragma once

#include "compiler/probes/source_point.h"

#define CALLEE_ENDS(FORMS, start) FORMS(start), FORMS(start ".call"), FORMS(start ".return")
/* FORMS makes the patterns for one ending. */
#define CALLEE_FORMS(FORMS, start)                                                \
    CALLEE_ENDS(FORMS, start ".callee(S)"), CALLEE_ENDS(FORMS, start ".callees"), \
        CALLEE_ENDS(FORMS, start ".callees(N)")

bool names_callees(const struct probe_point *point);

/* The point's callees, which only DWARF knows. `pattern` is that of their callers. Sets the resolution's
 * `why` if those are there, but have no such callee. */
code_place_list find_callee_code(struct probe_context *context, struct resolution *resolution,
                                 struct image *image, const struct source_pattern *pattern);

/* A callee's site is named as a probe of that function itself. */
const struct probe_point *point_without_callees(struct arena *arena, const struct probe_point *point);

/* A statement that ends a hit which came by none of the place's call paths; or "". `address` is that of the
 * probe at the place, or for a return at its entry. */
const char *callee_guard(struct arena *arena, const struct code_place *place, uint64_t address,
                         bool is_return);
