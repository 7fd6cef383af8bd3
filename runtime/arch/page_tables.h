/* The format of page tables, for runtime/lib/absent_pages.c. This header is also compiled for BPF.
 *
 * Each architecture's page_tables.h defines:
 *
 *   leads_to_table()         whether an entry above the last level leads to another table
 *   entry_for_next_level()   for any other entry, the equivalent entry one level down, where the address's
 *                            bits `within` would index a table
 *   has_inaccessible_page()  whether an entry of the last level has a page, although a read of it faults
 *   frame_bits()             the entry of such a page, with the page's address in its usual bits */
#pragma once

#ifdef ARCH_X86_64
#include "runtime/arch/x86_64/page_tables.h"
#else
#include "runtime/arch/arm64/page_tables.h"
#endif

enum {
    PAGE_SHIFT = 12,
    PAGE_BYTES = 1 << PAGE_SHIFT,
    TABLE_SHIFT = 9,
    TABLE_ENTRIES = 1 << TABLE_SHIFT,
};
