/* The readers that each make one table from an ELF file, and what they have in common. */
#pragma once

#include "compiler/target/sections.h"
#include "runtime/symbols/rows.h"

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    const char *path;
    VECTOR(GElf_Phdr) segments; /* the PT_LOAD program headers */
    struct row_builder *builder;
};

/* As add_range, but takes link-time addresses and converts them to file offsets. */
void add_address_range(const struct elf_file *file, word start, word end, word value, uint32_t rank);
/* Returns the index of a symbol that the file defines in that section, or 0. */
size_t find_symbol(Elf *elf, const char *section_name, const char *name, GElf_Sym *symbol);
/* The file's bytes at a link-time address, or NULL if it does not hold that many there. */
const void *bytes_at(const struct elf_file *file, word address, size_t size);

void read_call_frames(const struct elf_file *file);
void read_symbols(const struct elf_file *file);
void read_lines(const struct elf_file *file);
void read_language(const struct elf_file *file);

/* From the table that Go's runtime keeps. The first two fail if the file has none. */
bool read_go_symbols(const struct elf_file *file);
bool read_go_frames(const struct elf_file *file);
void read_go_lines(const struct elf_file *file);
