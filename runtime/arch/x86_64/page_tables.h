/* What runtime/arch/page_tables.h describes, for x86-64. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ENTRY_IS_PRESENT = 1 << 0,
    ENTRY_IS_HUGE = 1 << 7,
    ENTRY_IS_PROTECTED = 1 << 8, /* if not present: the page is there, and the entry has its frame inverted */
};

static inline bool leads_to_table(uint64_t entry) {
    return (entry & (ENTRY_IS_PRESENT | ENTRY_IS_HUGE)) == ENTRY_IS_PRESENT;
}

/* For a huge page, adds the address's further bits to the entry's frame number. They are inverted, as
 * frame_bits expects. */
static inline uint64_t entry_for_next_level(uint64_t entry, uint64_t address, uint64_t within) {
    return entry & ENTRY_IS_HUGE ? (entry & ~within) | (~address & within) : entry;
}

static inline bool has_inaccessible_page(uint64_t entry) {
    return (entry & (ENTRY_IS_PRESENT | ENTRY_IS_PROTECTED)) == ENTRY_IS_PROTECTED;
}

static inline uint64_t frame_bits(uint64_t entry) {
    return ~entry;
}
