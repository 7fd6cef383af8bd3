/* A compiled list of named numbers (compiler/text/names.h). */
#pragma once

#include "compiler/abi/heap.h"

struct name_entry {
    word value, mask;
    uint32_t text, length; /* the text's offset is from the start of the table */
};

struct name_table {
    word count;
    struct name_entry entries[]; /* in the list's order, then once more sorted by value */
};
