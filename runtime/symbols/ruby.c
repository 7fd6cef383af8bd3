/* What tapsets/ruby.stp needs to know of a Ruby interpreter's file, which has no DWARF and only the symbols
 * that it exports. */
#include "runtime/symbols/table_readers.h"

#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_VERSION = 31,
    FIRST_FREE_ID = 239, /* tNEXT_ID of Ruby 3.1 */
};

static const char *text_of_symbol(const struct elf_file *file, const GElf_Sym *symbol) {
    Elf_Scn *section = elf_getscn(file->elf, symbol->st_shndx);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        symbol->st_value - header.sh_addr >= data->d_size)
        return NULL;
    word offset = symbol->st_value - header.sh_addr;
    return arena_strndup(
        file->builder->arena, (const char *)data->d_buf + offset,
        strnlen((const char *)data->d_buf + offset, MIN(LONGEST_VERSION, data->d_size - offset)));
}

/* Returns the address at which the loader stores the file's TLS module id. Any of the file's own relocations
 * of this type will do, as they all get the same number. */
static word find_module_id(Elf *elf, size_t symbol) {
    Elf_Data *data = elf_getdata(section_named(elf, ".rela.dyn"), NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++)
        if (GELF_R_TYPE(relocation.r_info) == RELOCATION_THREAD_LOCAL &&
            (!GELF_R_SYM(relocation.r_info) || GELF_R_SYM(relocation.r_info) == symbol))
            return relocation.r_offset;
    return 0;
}

/* Finds ruby_global_symbols, which is not exported, by its initial value: the last built-in id and three
 * zeroes. Nothing else in .data starts out that way. */
static word find_symbol_table(Elf *elf) {
    static const word initial[] = {FIRST_FREE_ID - 1, 0, 0, 0};
    Elf_Scn *section = section_named(elf, ".data");
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header))
        return 0;
    word found = 0;
    for (size_t at = 0; at + sizeof initial <= data->d_size; at += sizeof(word))
        if (memcmp((const char *)data->d_buf + at, initial, sizeof initial) == 0) {
            if (found)
                return 0;
            found = header.sh_addr + at;
        }
    return found;
}

static void add_address(const struct elf_file *file, enum ruby_fact fact, word address) {
    vector_each (segment, &file->segments)
        if (segment->p_flags & PF_X && address)
            add_range(file->builder, fact, fact + 1, address - segment->p_vaddr + segment->p_offset, 0);
}

void read_ruby_facts(const struct elf_file *file) {
    GElf_Sym symbol;
    if (!find_symbol(file->elf, ".dynsym", "ruby_version", &symbol))
        return;
    const char *version = text_of_symbol(file, &symbol);
    if (!version)
        return;
    add_range(file->builder, RUBY_VERSION, RUBY_VERSION + 1, TEXT_ROW(1, add_text(file->builder, version)),
              0);

    size_t context = find_symbol(file->elf, ".dynsym", "ruby_current_ec", &symbol);
    if (context && GELF_ST_TYPE(symbol.st_info) == STT_TLS) {
        add_range(file->builder, RUBY_CONTEXT_OFFSET, RUBY_CONTEXT_OFFSET + 1, symbol.st_value, 0);
        add_address(file, RUBY_MODULE_ID, find_module_id(file->elf, context));
    }
    add_address(file, RUBY_SYMBOL_TABLE, find_symbol_table(file->elf));
}
