/* Places in the kernel's code that only DWARF can find: by file and line, inlined code and labels. */
#pragma once

#include "compiler/probes/kernel_site.h"
#include "compiler/probes/source_point.h"

/* Whether the point cannot be resolved without DWARF. `namesakes` is how many symbols match its function. */
bool needs_dwarf(const struct probe_point *point, const struct source_pattern *pattern, size_t namesakes);

/* Adds what the image's DWARF has for the point. `symbols` holds the image's functions that match the
 * pattern's name, by address. */
void find_source_places(struct arena *arena, struct image *image, const struct probe_point *point,
                        const struct source_pattern *pattern, const kernel_place_list *symbols,
                        kernel_place_list *found);
