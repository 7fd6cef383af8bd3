/* A file's tables of symbols and of source lines, from the file itself or from its separate debuginfo. */
#include "runtime/symbols/names.h"

#include "compiler/abi/frame_text.h"
#include "compiler/base/dictionary.h"
#include "compiler/target/debug_files.h"
#include "compiler/target/executable.h"
#include "runtime/symbols/table_readers.h"
#include "runtime/symbols/word_map.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_EMBEDDED_FILE = 256 << 20
};

char *readable_symbol_name(const char *name) {
    char *plain = strndup(name, strcspn(name, "@"));
    char *readable = plain && is_mangled(plain) ? cplus_demangle(plain, DMGL_AUTO) : NULL;
    name = readable ? readable : plain ? plain : "";
    size_t length = strnlen(name, MOST_NAME_BYTES - 1);
    char *text = memcpy(resize_block(NULL, length + 1), name, length);
    text[length] = '\0';
    make_name_harmless(text);
    free(readable);
    free(plain);
    return text;
}

struct rows with_readable_names(const struct rows *symbols, struct arena *arena) {
    struct row_builder builder = {.arena = arena};
    struct row *rows = arena_copy(arena, symbols->items, symbols->count * sizeof *rows);
    add_text(&builder, ""); /* so that no value is 0 */
    for (struct row *row = rows; row < rows + symbols->count; row++) {
        if (!row->value)
            continue;
        char *name = readable_symbol_name(symbols->texts + ROW_TEXT(row->value));
        row->value = TEXT_ROW(ROW_NUMBER(row->value), add_text(&builder, name));
        free(name);
    }
    return (struct rows){rows, symbols->count, builder.texts.items, builder.texts.count,
                         symbols->is_complete};
}

/* Ranks the names of one function. The lowest rank goes to the name that programs call: read, not
 * __libc_read. */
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
    const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    if (!names || !names->d_buf)
        return false;
    uint32_t first_name = add_raw_texts(file->builder, names->d_buf, names->d_size);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        const char *name = symbol.st_name && symbol.st_name < names->d_size
                               ? file->builder->texts.items + first_name + symbol.st_name
                               : "";
        if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT) &&
            symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && *name)
            add_address_range(file, symbol.st_value, end_of(elf, &symbol),
                              TEXT_ROW(symbol.st_size, first_name + symbol.st_name), rank_of(&symbol, name));
    }
    return true;
}

static struct debug_search search_for(const struct elf_file *file) {
    return (struct debug_search){.arena = file->builder->arena, .access = ELF_C_READ};
}

static struct debug_file separate_file_of(const struct elf_file *file) {
    struct debug_search search = search_for(file);
    return find_debug_file(&search, (struct debug_file){file->elf, file->path});
}

/* .gnu_debugdata is an ELF file, compressed with xz, that has the functions which .dynsym lacks. */
static bool read_embedded_symbols(const struct elf_file *file) {
    const Elf_Data *packed = elf_section(file->elf, ".gnu_debugdata", NULL);
    lzma_ret result = LZMA_BUF_ERROR;
    bool has_symbols = false;
    for (size_t room = packed ? 8 * packed->d_size : 0;
         result == LZMA_BUF_ERROR && room && room <= LARGEST_EMBEDDED_FILE; room *= 2) {
        uint8_t *plain = malloc(room);
        uint64_t memory_limit = LARGEST_EMBEDDED_FILE;
        size_t read = 0, size = 0;
        result = plain ? lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &read,
                                                   packed->d_size, plain, &size, room)
                       : LZMA_MEM_ERROR;
        Elf *elf = result == LZMA_OK ? elf_memory((char *)plain, size) : NULL;
        has_symbols = read_symbol_section(file, elf, ".symtab");
        elf_end(elf);
        free(plain);
    }
    return has_symbols;
}

void read_symbols(const struct elf_file *file) {
    file->builder->keeps_starts = true;
    file->builder->is_complete = read_symbol_section(file, file->elf, ".symtab") ||
                                 read_symbol_section(file, separate_file_of(file).elf, ".symtab");
    if (file->builder->is_complete)
        return;
    read_symbol_section(file, file->elf, ".dynsym");
    file->builder->is_complete = read_embedded_symbols(file) || read_go_symbols(file);
}

static uint32_t add_source_name(struct row_builder *builder, struct dictionary *known, Dwarf_Die *unit,
                                const char *name) {
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (*name != '/' && directory && *directory == '/')
        name = arena_printf(builder->arena, "%s/%s", directory, name);
    return add_text_once(builder, known, name);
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
    struct debug_search search = search_for(file);
    struct debug_file holder =
        holds_dwarf(file->elf) ? (struct debug_file){file->elf, file->path} : separate_file_of(file);
    Dwarf *dwarf = open_dwarf(search.arena, holder.elf);
    if (!dwarf)
        return read_go_lines(file);
    attach_supplement(&search, dwarf, holder.path); /* which may have the names of directories */
    struct dictionary known = {0};
    Dwarf_Die unit;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            read_unit_lines(file, &known, &unit);
}
