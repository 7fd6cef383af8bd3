/* A file's tables of symbols and of source lines, from the file itself or from its separate debuginfo. */
#include "compiler/base/dictionary.h"
#include "runtime/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* Without a version, and without the parameters of a C++ function. */
static uint32_t add_symbol_name(struct row_builder *builder, const char *name) {
    if (strchr(name, '@'))
        name = arena_strndup(builder->arena, name, strcspn(name, "@"));
    char *readable = strncmp(name, "_Z", 2) == 0 ? cplus_demangle(name, DMGL_AUTO) : NULL;
    uint32_t position = add_text(builder, readable ? readable : name);
    free(readable);
    return position;
}

/* Of several names for one function, the one that programs call: read, not __libc_read. */
static uint32_t rank_of(const GElf_Sym *symbol, const char *name) {
    return !symbol->st_size << 16 | (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) << 15 |
           strspn(name, "_") % 64 << 1 | (GELF_ST_BIND(symbol->st_info) == STB_WEAK);
}

/* A function without a size runs on to the next symbol. */
static word end_of(Elf *elf, const GElf_Sym *symbol) {
    GElf_Shdr section;
    if (symbol->st_size || GELF_ST_TYPE(symbol->st_info) == STT_OBJECT ||
        !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
        return symbol->st_value + symbol->st_size;
    return section.sh_addr + section.sh_size;
}

static bool read_symbol_section(const struct elf_file *file, Elf *elf, const char *section_name) {
    Elf_Scn *section = elf ? section_named(elf, section_name) : NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return false;
    add_text(file->builder, ""); /* so that no value is 0 */
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT) &&
            symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && name && *name)
            add_address_range(file, symbol.st_value, end_of(elf, &symbol),
                              TEXT_ROW(symbol.st_size, add_symbol_name(file->builder, name)),
                              rank_of(&symbol, name));
    }
    return true;
}

void read_symbols(const struct elf_file *file) {
    file->builder->is_complete = read_symbol_section(file, file->elf, ".symtab") ||
                                 read_symbol_section(file, open_debug_file(file), ".symtab");
    if (!file->builder->is_complete)
        read_symbol_section(file, file->elf, ".dynsym");
}

static uint32_t add_source_name(struct row_builder *builder, struct dictionary *known, Dwarf_Die *unit,
                                const char *name) {
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (*name != '/' && directory && *directory == '/')
        name = arena_printf(builder->arena, "%s/%s", directory, name);
    uint32_t *position = dictionary_get(known, name);
    if (!position) {
        position = arena_new(builder->arena, uint32_t);
        *position = add_text(builder, name);
        dictionary_put(builder->arena, known, name, position);
    }
    return *position;
}

static void read_unit_lines(const struct elf_file *file, struct dictionary *known, Dwarf_Die *unit) {
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    const char *last_name = NULL;
    uint32_t position = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr start;
        Dwarf_Addr end;
        bool ends_sequence;
        int number;
        const char *name = dwarf_linesrc(line, NULL, NULL);
        if (!name || dwarf_lineaddr(line, &start) || dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end) ||
            dwarf_lineendsequence(line, &ends_sequence) || ends_sequence || dwarf_lineno(line, &number) ||
            number <= 0)
            continue;
        if (name != last_name)
            position = add_source_name(file->builder, known, unit, last_name = name);
        add_address_range(file, start, end, TEXT_ROW(number, position), 0);
    }
}

void read_lines(const struct elf_file *file) {
    Elf *elf = section_named(file->elf, ".debug_line") ? file->elf : open_debug_file(file);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    struct dictionary known = {0};
    Dwarf_Die unit;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            read_unit_lines(file, &known, &unit);
    dwarf_end(dwarf);
}
