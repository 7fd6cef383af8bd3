/* The tables that user space builds from each program and library, and how they are stored in MAP_PAGES
 * for handlers to search. */
#pragma once

#include "compiler/abi/frames.h"

/* The key of the row of TABLE_MODULE that holds TEXT_ROW(0, the build id in hex). No file is that long. */
#define BUILD_ID_OFFSET (FILE_OFFSET_MASK - 1)

/* A table is a sorted list of rows, each a key and a value. A look-up gives the value of the last row whose
 * key is not above the wanted one, which is usually an offset in the file. The value 0 means "not found". */
enum file_table {
    TABLE_UNWIND,  /* union unwind_rule */
    TABLE_MODULE,  /* TEXT_ROW(the file's size in memory, its path) */
    TABLE_SYMBOLS, /* TEXT_ROW(size, name) */
    TABLE_LINES,   /* TEXT_ROW(line, source file) */
    /* Empty unless the file is an interpreter. Its texts then start with a struct language_facts, and it has
     * TEXT_ROW(the address as linked, what is wrong with the interpreter or "") for each segment of code. */
    TABLE_LANGUAGE,
    FILE_TABLE_COUNT,
};

/* A value that holds a number and a text, which is given by its position in the text pages of the table. */
#define TEXT_ROW(number, position) ((word)(number) << 32 | (position))
#define ROW_NUMBER(value) ((value) >> 32)
#define ROW_TEXT(value) ((uint32_t)(value))

/* A file address as the file was linked, from the key and the value of its row in TABLE_LANGUAGE. */
static inline word linked_address(word file_address, word key, word value) {
    return ROW_NUMBER(value) + FILE_OFFSET_OF(file_address) - key;
}

enum {
    PAGE_ROWS = 248, /* with the map's own header, a page fills 4 KiB */
    PAGE_TEXT_BYTES = 2 * PAGE_ROWS * sizeof(word),
    MOST_PAGES = 1 << 16,
    MOST_PAGE_LEVELS = 4,
};

#define UNUSED_ROW_KEY ((word)INT64_MAX)

/* A table is stored as a search tree of pages, and its first key is 0. A page is either a node of that tree,
 * or holds some of the table's texts, each ended by a NUL. */
struct page {
    union {
        struct {
            word keys[PAGE_ROWS], values[PAGE_ROWS];
        };
        char text[PAGE_TEXT_BYTES];
    };
    word is_leaf; /* if not, the values are the numbers of child pages */
};

struct paged_table {
    _Alignas(word) uint32_t root; /* the number of a page, or 0 for an empty table */
    uint32_t first_text_page;
};

#define RETIRED_FILE_KEY ((word)2) /* marks an entry that is about to be freed; real keys are odd */

/* A program or library. Its index in stack_state.files is the number in its file addresses. */
struct user_file {
    word key;            /* a hash of the inode's identity; 0 while the entry is free */
    uint32_t is_ready;   /* user space has stored the tables that the script needs, as far as it could */
    uint32_t is_missing; /* it could not open the file, so they are empty */
    uint32_t deferrals;  /* how many stacks were left to user space because the file was not ready */
    uint32_t jit_page;   /* the page with a struct jit_facts, for a window of code that can be named */
    struct paged_table tables[FILE_TABLE_COUNT];
};
