/* A compiled list of named numbers (compiler/text/names.h). */
#pragma once

#include <stdint.h>

struct name_entry {
    uint64_t value, mask;
    uint32_t text, length; /* the text's offset is from the start of the table */
    uint64_t next_zero;    /* the index of the first entry from this one on whose value is 0, or the count */
};

struct name_table {
    uint64_t count;
    struct name_entry entries[]; /* in the list's order, then once more sorted by value */
};

/* A range of a table's entries, packed into one argument for flag_names_among. */
#define NAME_RANGE(first, count) ((count) << 11 | (first))
#define NAME_RANGE_FIRST(range) ((range)&0x7ff)
#define NAME_RANGE_COUNT(range) ((range) >> 11)
