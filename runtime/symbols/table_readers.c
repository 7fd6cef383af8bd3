#include "runtime/symbols/table_readers.h"

#include <string.h>
#include <sys/param.h>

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

const void *bytes_at(const struct elf_file *file, word address, size_t size) {
    vector_each (segment, &file->segments) {
        word offset = address - segment->p_vaddr;
        if (offset < segment->p_filesz && size <= segment->p_filesz - offset) {
            const Elf_Data *data =
                elf_getdata_rawchunk(file->elf, (int64_t)(segment->p_offset + offset), size, ELF_T_BYTE);
            return data ? data->d_buf : NULL;
        }
    }
    return NULL;
}
