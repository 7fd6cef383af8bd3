/* Places in the kernel's code that only DWARF can find: by file and line, inlined code and labels. */
#pragma once

#include "compiler/probes/kernel_site.h"

/* The function's name, file and lines, from a point's function(S) or statement(S). */
const char *source_text_of(const struct probe_point *point);

/* Whether the point cannot be resolved without DWARF. `namesakes` is how many symbols match its function. */
bool needs_dwarf(const struct probe_point *point, const struct source_pattern *pattern, size_t namesakes);

/* Adds what the image's DWARF has for the point. `symbols` holds the image's functions that match the
 * pattern's name, by address. */
void find_source_places(struct arena *arena, struct image *image, const struct probe_point *point,
                        const struct source_pattern *pattern, const kernel_place_list *symbols,
                        kernel_place_list *found);

/* Says why the point, though its images have DWARF, has no place. */
void explain_missing_source(struct arena *arena, struct image *image, const struct source_pattern *pattern,
                            struct resolution *resolution);
