/* A file's TABLE_SYMBOLS holds its names as the file spells them, since demangling all of them takes far
 * longer than reading them, and a run prints few. */
#pragma once

#include "runtime/symbols/rows.h"

/* Returns the name without its version and without the parameters of a C++ function. The caller frees it. */
char *readable_symbol_name(const char *name);
/* Returns a copy of the table with readable names, which can be stored in pages. */
struct rows with_readable_names(const struct rows *symbols, struct arena *arena);
