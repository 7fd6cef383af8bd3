/* Where the functions of a file start and end, according to the index of its unwind rules. Unlike the
 * symbols, that index survives stripping. */
#pragma once

#include "compiler/target/sections.h"

/* A zeroed one is empty. */
struct function_index {
    const uint8_t *entries;
    size_t count;
    uint64_t base; /* the address that the entries are relative to */
};

struct function_bounds {
    uint64_t start, size;
    size_t number; /* less than the index's count */
};

struct function_index index_functions(Elf *elf);
/* A function is taken to end where the next starts. The size is 0 if the address is in none. */
struct function_bounds function_around(const struct function_index *index, uint64_t address);
