/* Places in the kernel's code that only DWARF can find: by file and line, inlined code and labels. */
#pragma once

#include "compiler/probes/kernel_site.h"
#include "compiler/probes/source_point.h"

/* Whether the point cannot be resolved without DWARF. `namesakes` is how many symbols match its function. */
bool needs_dwarf(const struct probe_point *point, const struct source_pattern *pattern, size_t namesakes);

/* `symbols` holds, by address, functions of the image among which is any that starts there. */
struct kernel_place kernel_place_of(const struct code_place *code, const kernel_place_list *symbols);
