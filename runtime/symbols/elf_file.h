/* Reads one table from a program or library. Nothing in the file is trusted, and it is never mapped, since
 * another process may truncate it. */
#pragma once

#include "compiler/target/sections.h"
#include "runtime/symbols/rows.h"

/* If `elf` is NULL or unusable, the table is empty. */
struct rows read_file_table(Elf *elf, const char *path, enum file_table table, struct arena *arena);
