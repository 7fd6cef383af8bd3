/* Where the kernel keeps physical memory. */
#pragma once

#include "compiler/abi/memory_layout.h"
#include "compiler/target/target.h"

/* Fills in the addresses, the mask and the number of levels, given `page_struct_size`. Returns false if they
 * cannot be known, or if pages are not those of runtime/arch/page_tables.h. */
bool find_physical_memory(struct target *target, struct memory_layout *layout);
