#include "compiler/target/semaphores.h"

#include "compiler/target/instructions.h"

#include <sys/param.h>
#include <unistd.h>

linked_address_list mappings_of_offset(struct arena *arena, const struct image *image, uint64_t offset,
                                       unsigned flags) {
    uint64_t page_size = (uint64_t)getpagesize();
    linked_address_list addresses = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image_executable(image)->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_filesz && (segment.p_flags & flags) == flags &&
            offset >= segment.p_offset / page_size * page_size &&
            offset < roundup(segment.p_offset + segment.p_filesz, page_size))
            vector_push(arena, &addresses, segment.p_vaddr + offset - segment.p_offset);
    return addresses;
}

/* Segments are listed and mapped in the order of their addresses. */
bool is_semaphore_shadowed(struct arena *arena, const struct image *image, uint64_t semaphore_offset) {
    linked_address_list writable = mappings_of_offset(arena, image, semaphore_offset, PF_W);
    uint64_t address;
    return writable.count && image_address_of_offset(image, semaphore_offset, &address) &&
           writable.items[0] != address;
}

/* The kernel sets no breakpoint in a writable mapping. */
bool is_breakpoint_doubled(struct arena *arena, const struct image *image, uint64_t offset) {
    return mappings_of_offset(arena, image, offset, 0).count >
           mappings_of_offset(arena, image, offset, PF_W).count + 1;
}

linked_address_list start_addresses(struct arena *arena, struct image *image) {
    const struct executable *file = image_executable(image);
    GElf_Shdr init;
    const uint64_t candidates[] = {file->header.e_entry,
                                   elf_section(file->elf, ".init", &init) ? init.sh_addr : 0};
    linked_address_list addresses = {0};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && image_bytes(image, candidates[i], 1) &&
            can_probe_instruction(image, candidates[i]))
            vector_push(arena, &addresses, candidates[i]);
    return addresses;
}
