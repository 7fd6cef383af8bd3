#include "runtime/arch/memory.h"

#include "runtime/arch/page_tables.h"
#include "runtime/kernel/symbol_lookup.h"

/* The default, for a kernel without the variable physical_mask. */
#define WIDEST_PHYSICAL_MASK (((uint64_t)1 << 52) - 1)
/* With five levels of page tables, the direct map starts below the kernel's half of four levels. */
#define FOUR_LEVEL_KERNEL_START 0xffff800000000000

bool find_physical_memory(struct target *target, struct memory_layout *layout) {
    layout->direct_map = look_up_symbol(target, "page_offset_base").first_word;
    layout->page_structs = look_up_symbol(target, "vmemmap_base").first_word;
    /* This mask lacks the bit of memory encryption. */
    uint64_t mask = look_up_symbol(target, "physical_mask").first_word;
    layout->physical_mask = (mask ? mask : WIDEST_PHYSICAL_MASK) & -(uint64_t)PAGE_BYTES;
    layout->table_levels = layout->direct_map < FOUR_LEVEL_KERNEL_START ? 5 : 4;
    return layout->direct_map && layout->page_structs;
}
