/* The sections of an ELF file. */
#pragma once

#include "compiler/base/arena.h"
#include "compiler/base/bytes.h"

#include <gelf.h>

/* The first with that name and with bytes in the file, or NULL. */
Elf_Scn *section_named(Elf *elf, const char *name);
/* Its bytes, or NULL. `header` may be NULL. */
Elf_Data *elf_section(Elf *elf, const char *name, GElf_Shdr *header);
/* `data` may be NULL. */
struct bytes bytes_of(const Elf_Data *data);
/* A copy of a section's bytes, with the pointers that some linkers leave for the loader to fill in. */
struct bytes relocated_section(struct arena *arena, Elf *elf, const char *name);

bool is_zstd_section(Elf_Scn *section);
/* Unless it is plain already. The handle may not be read once the arena is freed. */
bool decompress_section(struct arena *arena, Elf_Scn *section);
/* Rewrites, in memory, what elfutils 0.188 cannot read. Likewise tied to the arena. */
void make_dwarf_readable(struct arena *arena, Elf *elf);
