/* Reads one table from a program or library. Nothing in the file is trusted, and it is never mapped, since
 * another process may truncate it. */
#pragma once

#include "compiler/target/sections.h"
#include "runtime/symbols/rows.h"

/* `elf` may be NULL or of no use, which gives an empty table. */
struct rows read_file_table(Elf *elf, const char *path, enum file_table table, struct arena *arena);
