/* The sections of an ELF file. */
#pragma once

#include "compiler/base/arena.h"
#include "compiler/base/bytes.h"

#include <gelf.h>

/* The first section with that name that has bytes in the file, or NULL. */
Elf_Scn *section_named(Elf *elf, const char *name);
/* The data of that section, or NULL. Also fills in `header`, unless it is NULL. */
Elf_Data *elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* `data` may be NULL. */
struct bytes bytes_of(const Elf_Data *data);
/* A copy of a section's bytes with relative relocations applied, since some linkers leave pointers for the
 * loader to fill in. */
struct bytes relocated_section(struct arena *arena, Elf *elf, const char *name);

bool is_zstd_section(Elf_Scn *section);
/* Decompresses the section if it is compressed. The Elf handle must not be read after the arena is freed. */
bool decompress_section(struct arena *arena, Elf_Scn *section);
/* Rewrites, in memory, the DWARF that elfutils 0.188 cannot read. Here too, the Elf handle must not be read
 * after the arena is freed. */
void make_dwarf_readable(struct arena *arena, Elf *elf);
