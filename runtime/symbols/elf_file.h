/* Reads one table from a program or library. Nothing in the file is trusted, and it is never mapped, since
 * another process may truncate it. */
#pragma once

#include "runtime/symbols/rows.h"

#include <gelf.h>

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    const char *path;
    VECTOR(GElf_Phdr) segments; /* that are loaded */
    struct row_builder *builder;
};

/* `elf` may be NULL or of no use, which gives an empty table. */
struct rows read_file_table(Elf *elf, const char *path, enum file_table table, struct arena *arena);

/* For the readers of each table. */

/* As add_range, for addresses as the file was linked. */
void add_address_range(const struct elf_file *file, word start, word end, word value, uint32_t rank);
/* The first section with that name and bytes in the file, or NULL. */
Elf_Scn *section_named(Elf *elf, const char *name);
/* Returns the index of a symbol that the file defines in that section, or 0. */
size_t find_symbol(Elf *elf, const char *section_name, const char *name, GElf_Sym *symbol);
/* Its separate debuginfo, open until the table is read; or NULL. */
Elf *open_debug_file(const struct elf_file *file);

void read_call_frames(const struct elf_file *file);
void read_symbols(const struct elf_file *file);
void read_lines(const struct elf_file *file);
void read_ruby_facts(const struct elf_file *file);
