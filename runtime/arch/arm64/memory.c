#include "runtime/arch/memory.h"

#include "compiler/target/vmcoreinfo.h"
#include "runtime/arch/page_tables.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    /* Two higher bits of the address lie elsewhere in a page table entry, and no machine uses them. */
    ENTRY_ADDRESS_BITS = 50
};

/* The direct map and the array of struct page both start with PHYS_OFFSET, which may be negative. */
bool find_physical_memory(struct target *target, struct memory_layout *layout) {
    uint64_t address_bits = target_vmcoreinfo(target, "NUMBER(VA_BITS)");
    uint64_t page_structs = target_vmcoreinfo(target, "NUMBER(VMEMMAP_START)");
    if (!address_bits || !page_structs || getpagesize() != PAGE_BYTES)
        return false;
    int64_t start = (int64_t)target_vmcoreinfo(target, "NUMBER(PHYS_OFFSET)");
    layout->direct_map = -((uint64_t)1 << address_bits) - start;
    layout->page_structs = page_structs - start / PAGE_BYTES * layout->page_struct_size;
    layout->physical_mask = ((uint64_t)1 << ENTRY_ADDRESS_BITS) - PAGE_BYTES;
    /* The processor may translate fewer bits than the kernel was built for. */
    uint64_t translated_bits = 64 - target_vmcoreinfo(target, "NUMBER(TCR_EL1_T1SZ)");
    layout->table_levels = howmany(translated_bits - PAGE_SHIFT, TABLE_SHIFT);
    return true;
}
