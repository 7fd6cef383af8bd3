#include "runtime/symbols/rows.h"

#include "compiler/abi/frame_text.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/priority.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    STORE_TRIES = 8,
    DIGIT_BITS = 12,
    DIGIT_VALUES = 1 << DIGIT_BITS,
};

void add_range(struct row_builder *builder, word start, word end, word value, uint32_t rank) {
    if (start < end && end < UNUSED_ROW_KEY)
        vector_push(builder->arena, &builder->ranges, (struct range){start, end, value, rank});
}

uint32_t add_text(struct row_builder *builder, const char *text) {
    size_t length = strnlen(text, MOST_NAME_BYTES - 1);
    while (builder->texts.count % PAGE_TEXT_BYTES + length >= PAGE_TEXT_BYTES)
        vector_push(builder->arena, &builder->texts, '\0');
    uint32_t position = builder->texts.count;
    for (size_t i = 0; i < length; i++)
        vector_push(builder->arena, &builder->texts, text[i]);
    vector_push(builder->arena, &builder->texts, '\0');
    make_name_harmless(builder->texts.items + position);
    return position;
}

uint32_t add_raw_texts(struct row_builder *builder, const char *texts, size_t size) {
    size_t position = builder->texts.count;
    char *joined = arena_alloc(builder->arena, position + size + 1);
    if (position)
        memcpy(joined, builder->texts.items, position);
    memcpy(joined + position, texts, size);
    builder->texts.items = joined;
    builder->texts.count = builder->texts.capacity = position + size + 1;
    return (uint32_t)position;
}

void make_name_harmless(char *name) {
    for (unsigned char *at = (unsigned char *)name; *at; at++) {
        bool is_utf8_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        bool opens_handle = *at == (unsigned char)*HANDLE_OPENING &&
                            strncmp((char *)at, HANDLE_OPENING, strlen(HANDLE_OPENING)) == 0 &&
                            strspn((char *)at + strlen(HANDLE_OPENING), "0123456789abcdef") == HANDLE_DIGITS;
        if (is_utf8_control)
            at[1] = '?';
        if (*at < ' ' || *at == 0x7f || is_utf8_control || opens_handle)
            *at = '?';
    }
}

uint32_t add_text_once(struct row_builder *builder, struct dictionary *known, const char *text) {
    uint32_t *position = dictionary_get(known, text);
    if (!position) {
        position = arena_new(builder->arena, uint32_t);
        *position = add_text(builder, text);
        dictionary_put(builder->arena, known, text, position);
    }
    return *position;
}

/* Returns the numbers of the ranges by their starts, and in the order of their adding where those are equal.
 * A large program has hundreds of thousands, for which this radix sort takes an eighth of the instructions of
 * qsort. */
static const uint32_t *sort_ranges(struct row_builder *builder) {
    const struct range *ranges = builder->ranges.items;
    size_t count = builder->ranges.count;
    uint32_t *from = arena_array(builder->arena, uint32_t, count),
             *to = arena_array(builder->arena, uint32_t, count);
    word differing = 0;
    for (size_t i = 0; i < count; i++) {
        from[i] = (uint32_t)i;
        differing |= ranges[i].start ^ ranges->start;
    }
    for (unsigned shift = 0; differing; shift += DIGIT_BITS, differing >>= DIGIT_BITS) {
        uint32_t places[DIGIT_VALUES + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(ranges[i].start >> shift) % DIGIT_VALUES + 1]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(ranges[from[i]].start >> shift) % DIGIT_VALUES]++] = from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Returns the new count. Rows from `key` on are replaced. */
static size_t put_row(struct row *rows, size_t count, word key, word value, bool is_distinct) {
    while (count && rows[count - 1].key >= key)
        count--;
    if (!count || is_distinct || rows[count - 1].value != value)
        rows[count++] = (struct row){key, value};
    return count;
}

struct rows finish_rows(struct row_builder *builder, struct arena *arena) {
    if (!builder->ranges.count)
        return (struct rows){0};
    const uint32_t *order = sort_ranges(builder);
    struct row *rows = arena_array(builder->arena, struct row, 2 * builder->ranges.count + 1);
    size_t count = 1;
    const struct range *winner = NULL;
    for (size_t i = 0; i < builder->ranges.count; i++) {
        const struct range *range = &builder->ranges.items[order[i]];
        if (winner && range->start == winner->start && range->rank >= winner->rank)
            continue;
        winner = range;
        count = put_row(rows, count, range->start, range->value, builder->keeps_starts);
        count = put_row(rows, count, range->end, 0, false);
    }
    return (struct rows){
        .items = arena_copy(arena, rows, count * sizeof *rows),
        .count = count,
        .texts = builder->texts.count ? arena_copy(arena, builder->texts.items, builder->texts.count) : NULL,
        .text_size = builder->texts.count,
        .is_complete = builder->is_complete,
    };
}

struct row search_rows(const struct rows *rows, word key) {
    if (!rows->count)
        return (struct row){0};
    size_t low = 0;
    for (size_t count = rows->count; count > 1; count -= count / 2)
        if (rows->items[low + count / 2].key <= key)
            low += count / 2;
    return rows->items[low];
}

/* Retries on ENOMEM, since the map's allocator has only a few pages ready and gets more in the background. */
static bool store_page(struct page_store *store, const struct page *page) {
    store->last_number++;
    int error = bpf_map_update_elem(store->fd, &store->last_number, page, BPF_ANY);
    for (int tries = 0; error == -ENOMEM && tries < STORE_TRIES; tries++) {
        sleep_ns(NS_PER_MS);
        error = bpf_map_update_elem(store->fd, &store->last_number, page, BPF_ANY);
    }
    return !error;
}

static bool store_texts(struct page_store *store, const struct rows *rows) {
    for (size_t at = 0; at < rows->text_size; at += PAGE_TEXT_BYTES) {
        struct page page = {0};
        memcpy(page.text, rows->texts + at, MIN(PAGE_TEXT_BYTES, rows->text_size - at));
        if (!store_page(store, &page))
            return false;
    }
    return true;
}

/* Stores the tree level by level, from the leaves up. Returns the number of the root page, or 0. */
static uint32_t store_levels(struct page_store *store, struct arena *scratch, const struct row *rows,
                             size_t count) {
    for (bool is_leaf = true;; is_leaf = false) {
        size_t page_count = (count + PAGE_ROWS - 1) / PAGE_ROWS;
        struct row *parents = arena_array(scratch, struct row, page_count);
        for (size_t number = 0; number < page_count; number++) {
            struct page page = {.is_leaf = is_leaf};
            for (size_t i = 0, at = number * PAGE_ROWS; i < PAGE_ROWS; i++, at++) {
                page.keys[i] = at < count ? rows[at].key : UNUSED_ROW_KEY;
                page.values[i] = at < count ? rows[at].value : 0;
            }
            if (!store_page(store, &page))
                return 0;
            parents[number] = (struct row){page.keys[0], store->last_number};
        }
        if (page_count == 1)
            return store->last_number;
        rows = parents;
        count = page_count;
    }
}

struct paged_table store_rows(struct page_store *store, const struct rows *rows, struct page_range *used) {
    struct arena scratch = {0};
    struct paged_table table = {.first_text_page = store->last_number + 1};
    int policy = hold_cpu();
    if (rows->count && store_texts(store, rows))
        table.root = store_levels(store, &scratch, rows->items, rows->count);
    release_cpu(policy);
    arena_free(&scratch);
    *used = (struct page_range){table.first_text_page, store->last_number + 1};
    if (!table.root)
        drop_pages(store, *used);
    return table;
}

void drop_pages(const struct page_store *store, struct page_range range) {
    int policy = hold_cpu();
    for (uint32_t number = range.first; number < range.end; number++)
        bpf_map_delete_elem(store->fd, &number);
    release_cpu(policy);
}
