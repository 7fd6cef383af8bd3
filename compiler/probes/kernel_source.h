/* Places in the kernel's code that only DWARF can find: source lines, inlined copies and labels. */
#pragma once

#include "compiler/probes/kernel_site.h"
#include "compiler/probes/source_point.h"

/* Whether the point cannot be resolved without DWARF. `namesakes` is how many symbols match its function. */
bool needs_dwarf(const struct probe_point *point, const struct source_pattern *pattern, size_t namesakes);

/* Converts a place from DWARF to a kernel_place. `symbols` is sorted by address; if one of them starts at the
 * place, the result has its symbol and BTF. */
struct kernel_place kernel_place_of(const struct code_place *code, const kernel_place_list *symbols);
