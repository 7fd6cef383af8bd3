#include "runtime/symbols/function_bounds.h"

#include <dwarf.h>
#include <string.h>

/* The start of .eh_frame_hdr, in the one encoding that linkers write. The entries follow, sorted by start. */
struct index_header {
    uint8_t version_and_encodings[4];
    int32_t rules;
    uint32_t count;
};

struct index_entry {
    int32_t start, rule;
};

struct function_index index_functions(Elf *elf) {
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr section;
    const Elf_Data *data = elf_section(elf, ".eh_frame_hdr", &section);
    struct index_header header;
    if (!data || data->d_size < sizeof header)
        return (struct function_index){0};
    memcpy(&header, data->d_buf, sizeof header);
    if (memcmp(header.version_and_encodings, usual, sizeof usual) != 0 ||
        header.count > (data->d_size - sizeof header) / sizeof(struct index_entry))
        return (struct function_index){0};
    return (struct function_index){(const uint8_t *)data->d_buf + sizeof header, header.count,
                                   section.sh_addr};
}

static uint64_t start_of(const struct function_index *index, size_t number) {
    struct index_entry entry;
    memcpy(&entry, index->entries + number * sizeof entry, sizeof entry);
    return index->base + entry.start;
}

struct function_bounds function_around(const struct function_index *index, uint64_t address) {
    size_t low = 0;
    for (size_t count = index->count; count > 1; count -= count / 2)
        if (start_of(index, low + count / 2) <= address)
            low += count / 2;
    if (low + 1 >= index->count || start_of(index, low) > address)
        return (struct function_bounds){0};
    return (struct function_bounds){start_of(index, low), start_of(index, low + 1) - start_of(index, low),
                                    low};
}
