/* A table (enum file_table) in user space: how it is built, searched, and copied into MAP_PAGES. A table is a
 * sorted list of rows, and each row's value holds from its key up to the next row's key. */
#pragma once

#include "compiler/abi/file_tables.h"
#include "compiler/base/dictionary.h"
#include "compiler/base/vector.h"

struct row {
    word key, value;
};

/* A zeroed one is empty. */
struct rows {
    const struct row *items;
    size_t count;
    const char *texts; /* no text from add_text crosses a multiple of PAGE_TEXT_BYTES */
    size_t text_size;
    bool is_complete; /* for symbols: the table has more than those that the file exports */
};

struct range {
    word start, end, value;
    uint32_t rank;
};

struct row_builder {
    struct arena *arena;
    VECTOR(struct range) ranges;
    VECTOR(char) texts;
    bool keeps_starts; /* neighbours with the same value stay apart, as offsets count from a row's key */
    bool is_complete;
};

/* Where ranges overlap, the one that starts later wins; then the one with the lowest rank; then the one added
 * first. */
void add_range(struct row_builder *builder, word start, word end, word value, uint32_t rank);
/* Adds a text and returns its position. A long text is cut, and every text is made harmless. */
uint32_t add_text(struct row_builder *builder, const char *text);
/* Adds a table of strings as it is, and returns its position. Such texts cannot be stored in pages. */
uint32_t add_raw_texts(struct row_builder *builder, const char *texts, size_t size);
/* Replaces what could break a line, steer a terminal, or pass for a handle. */
void make_name_harmless(char *name);
/* As add_text, but adds each text only once. `known` holds the positions of the texts so far. */
uint32_t add_text_once(struct row_builder *builder, struct dictionary *known, const char *text);
struct rows finish_rows(struct row_builder *builder, struct arena *arena);

struct row search_rows(const struct rows *rows, word key);

struct page_store {
    int fd;
    uint32_t last_number;
};

struct page_range {
    uint32_t first, end;
};

/* Copies a table into MAP_PAGES. The result is empty if the kernel has no room. `used` gets the numbers of
 * the pages. */
struct paged_table store_rows(struct page_store *store, const struct rows *rows, struct page_range *used);
void drop_pages(const struct page_store *store, struct page_range range);
