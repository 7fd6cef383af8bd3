#include "runtime/symbols/elf_file.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

void add_address_range(const struct elf_file *file, word start, word end, word value, uint32_t rank) {
    vector_each (segment, &file->segments) {
        word offset = start - segment->p_vaddr;
        if (offset < segment->p_filesz && start < end) {
            word size = MIN(end - start, segment->p_filesz - offset);
            add_range(file->builder, segment->p_offset + offset, segment->p_offset + offset + size, value,
                      rank);
            return;
        }
    }
}

size_t find_symbol(Elf *elf, const char *section_name, const char *name, GElf_Sym *symbol) {
    Elf_Scn *section = section_named(elf, section_name);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    for (int i = 0; gelf_getshdr(section, &header) && gelf_getsym(data, i, symbol); i++) {
        const char *found = elf_strptr(elf, header.sh_link, symbol->st_name);
        if (symbol->st_shndx != SHN_UNDEF && found && strcmp(found, name) == 0)
            return i;
    }
    return 0;
}

static void read_module(const struct elf_file *file) {
    word size = 0;
    if (file->segments.count) {
        const GElf_Phdr *last = &vector_last(&file->segments);
        size = roundup(last->p_vaddr + last->p_memsz - file->segments.items[0].p_vaddr, (word)getpagesize());
    }
    add_text(file->builder, ""); /* so that the value is not 0 */
    add_range(file->builder, 0, PLACE_OFFSET(UINT64_MAX), TEXT_ROW(size, add_text(file->builder, file->path)),
              0);
}

static bool read_headers(struct elf_file *file) {
    size_t count;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB || elf_getphdrnum(file->elf, &count) != 0)
        return false;
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            vector_push(file->builder->arena, &file->segments, segment);
    return file->segments.count;
}

struct rows read_file_table(Elf *elf, const char *path, enum file_table table, struct arena *arena) {
    static const struct {
        void (*read)(const struct elf_file *file);
        bool is_for_x86_64;
    } readers[FILE_TABLE_COUNT] = {
        [TABLE_UNWIND] = {read_call_frames, true}, [TABLE_MODULE] = {read_module, false},
        [TABLE_SYMBOLS] = {read_symbols, false},   [TABLE_LINES] = {read_lines, false},
        [TABLE_RUBY] = {read_ruby_facts, true},
    };
    struct arena scratch = {0};
    struct row_builder builder = {.arena = &scratch};
    struct elf_file file = {.elf = elf, .path = path, .builder = &builder};
    bool is_usable = read_headers(&file);
    bool is_x86_64 = file.header.e_machine == EM_X86_64 && file.header.e_ident[EI_CLASS] == ELFCLASS64;
    if (table == TABLE_MODULE || (is_usable && (is_x86_64 || !readers[table].is_for_x86_64)))
        readers[table].read(&file);
    struct rows rows = finish_rows(&builder, arena);
    arena_free(&scratch);
    return rows;
}
