/* What runtime/arch/page_tables.h describes, for arm64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ENTRY_IS_VALID = 1 << 0,
    ENTRY_IS_TABLE_OR_PAGE = 1 << 1, /* clear for a huge page, and for a page in swap */
    ENTRY_OF_TABLE = ENTRY_IS_VALID | ENTRY_IS_TABLE_OR_PAGE,
};

static inline bool leads_to_table(uint64_t entry) {
    return (entry & ENTRY_OF_TABLE) == ENTRY_OF_TABLE;
}

/* The bit that tells a protected huge page from one in swap differs between kernels, so both count as
 * unreadable. */
static inline uint64_t entry_for_next_level(uint64_t entry, uint64_t address, uint64_t within) {
    (void)address, (void)within;
    return entry ? ENTRY_IS_VALID : 0;
}

/* A protected page has its valid bit clear. A valid page faults too if it has aged and the processor leaves
 * it to the kernel to set the access flag. */
static inline bool has_inaccessible_page(uint64_t entry) {
    return entry & ENTRY_IS_TABLE_OR_PAGE;
}

static inline uint64_t frame_bits(uint64_t entry) {
    return entry;
}
