/* The tables that user space builds from each program and library, and how they are stored in MAP_PAGES
 * for handlers to search. */
#pragma once

#include "compiler/abi/frames.h"

/* In TABLE_MODULE, where no file reaches: TEXT_ROW(0, its build id in hex). */
#define BUILD_ID_OFFSET (FILE_OFFSET_MASK - 1)

/* A table gives each number the value of the last row whose key is not above it. The value 0 is nothing. */
enum file_table {
    TABLE_UNWIND,  /* union unwind_rule */
    TABLE_MODULE,  /* TEXT_ROW(the file's size in memory, its path) */
    TABLE_SYMBOLS, /* TEXT_ROW(size, name) */
    TABLE_LINES,   /* TEXT_ROW(line, source file) */
    TABLE_RUBY,    /* by enum ruby_fact; empty unless the file is a Ruby interpreter */
    FILE_TABLE_COUNT,
};

#define TEXT_ROW(number, position) ((word)(number) << 32 | (position))
#define ROW_NUMBER(value) ((value) >> 32)
#define ROW_TEXT(value) ((uint32_t)(value))

/* Addresses are relative to where offset 0 would lie in the mapping of the code. */
enum ruby_fact {
    RUBY_VERSION,   /* TEXT_ROW(1, version) */
    RUBY_MODULE_ID, /* where the loader puts the file's number for thread-local storage; 0 in a program */
    RUBY_CONTEXT_OFFSET, /* of ruby_current_ec in that storage */
    RUBY_SYMBOL_TABLE,   /* ruby_global_symbols, or 0 */
};

enum {
    PAGE_ROWS = 248, /* with the map's own header, a page fills 4 KiB */
    PAGE_TEXT_BYTES = 2 * PAGE_ROWS * sizeof(word),
    MOST_PAGES = 1 << 16,
    MOST_PAGE_LEVELS = 4,
};

#define UNUSED_ROW_KEY ((word)INT64_MAX)

/* A node of a table's tree, or some of its texts, each ended by a NUL. The first key of a table is 0. */
struct page {
    union {
        struct {
            word keys[PAGE_ROWS], values[PAGE_ROWS];
        };
        char text[PAGE_TEXT_BYTES];
    };
    word is_leaf; /* else the values are the numbers of pages */
};

struct paged_table {
    _Alignas(word) uint32_t root; /* 0 for an empty table */
    uint32_t first_text_page;
};

#define RETIRED_FILE_KEY ((word)2) /* of an entry that is about to be freed; those of files are odd */

struct user_file {
    word key;      /* a hash of the inode's identity; 0 while the entry is free */
    word is_ready; /* user space has put in the tables that the script needs, as far as it could */
    word deferrals;
    struct paged_table tables[FILE_TABLE_COUNT];
};
