/* Frees the stacks, mappings and files that a run no longer needs, by marking and sweeping.
 *
 * A script can keep an address or a handle in any number or string, so all its memory is searched for
 * anything that looks like one. Handlers run meanwhile, and could move a value into memory that was already
 * searched. So an object is freed only when two searches in a row have missed it, and no note has mentioned
 * it since before the first. Handlers send each note only once, so each collection clears their record of the
 * notes sent.
 *
 * A "generation" is the time between two collections. The hold_ functions mark an object as in use. */
#include "runtime/kernel/clock.h"
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>

enum {
    LEAST_GROWTH = 512 * 1024,
    HEAP_BYTES_PER_GROWTH = 128, /* so that searching a large heap stays a small share of the work */
    GENERATION_PER_SEARCH = 100, /* a generation lasts this many times as long as its search */
    MOST_NEW_FILES = 32,
    LOWEST_USER_ADDRESS = 1 << 12,
    USER_ADDRESS_BITS = 56,
    SMALLEST_PAGE_SHIFT = 12,
    REMEMBERED_PAGES = 1024,
};

struct marking {
    struct symbols *symbols;
    word held_pages[REMEMBERED_PAGES]; /* avoids searching the mappings again for the same page */
    word hex, decimal, digits;         /* the number parsed so far from the text being searched */
};

static void hold_frame(struct marking *marking, word frame, word generation);

static void hold_kept(struct marking *marking, word key, word generation) {
    struct kept *kept = find_kept(marking->symbols, key);
    if (!kept || kept->traced_generation >= generation)
        return;
    kept->traced_generation = generation;
    kept->generation = MAX(kept->generation, generation);
    bool has_frames = FRAME_KIND(key) == KEPT_LIST || is_rest(key);
    for (size_t i = 0; has_frames && i < kept->size / sizeof(word); i++)
        hold_frame(marking, kept->words[i], generation);
}

static void hold_user_address(struct marking *marking, word address) {
    word page = address >> SMALLEST_PAGE_SHIFT;
    if (!(marking->symbols->needs & NEED_OLD_MAPPINGS) || address < LOWEST_USER_ADDRESS ||
        address >> USER_ADDRESS_BITS || marking->held_pages[page % REMEMBERED_PAGES] == page)
        return;
    marking->held_pages[page % REMEMBERED_PAGES] = page;
    hold_address(marking->symbols, address);
}

static void hold_frame(struct marking *marking, word frame, word generation) {
    if (is_method_address(frame))
        hold_kept(marking, key_of_method(frame), generation);
    else if (FRAME_KIND(frame) == FRAME_FILE_ADDRESS && FILE_NUMBER_OF(frame) == METHODS_FILE)
        hold_kept(marking, key_of_method(wide_offset_of(frame)), generation);
    else if (FRAME_KIND(frame) == FRAME_USER_ADDRESS)
        hold_user_address(marking, frame);
    else if (FRAME_KIND(frame) == FRAME_FILE_ADDRESS)
        hold_file(marking->symbols, frame, generation);
    else if (FRAME_KIND(frame) == FRAME_INTERPRETED)
        hold_kept(marking, CODE_KEY(frame), generation);
    else
        hold_kept(marking, frame, generation);
}

/* Scripts never hold file addresses. */
static void hold_number(struct marking *marking, word number) {
    if (FRAME_KIND(number) == FRAME_USER_ADDRESS || FRAME_KIND(number) == FRAME_INTERPRETED ||
        is_rest(number))
        hold_frame(marking, number, marking->symbols->generation);
}

static void search_byte(struct marking *marking, uint8_t byte) {
    word letter = (word)(byte | ('a' - 'A')) - 'a';
    word digit = (word)byte - '0';
    if (digit < 10 || letter < 6) {
        marking->hex = marking->hex << 4 | (digit < 10 ? digit : letter + 10);
        marking->decimal = marking->decimal * 10 + digit;
        marking->digits++;
        return;
    }
    if (marking->digits == HANDLE_DIGITS) {
        hold_kept(marking, FRAME(KEPT_LIST, marking->hex), marking->symbols->generation);
        hold_kept(marking, FRAME(FRAME_TEXT, marking->hex), marking->symbols->generation);
    }
    if (marking->digits) {
        hold_number(marking, marking->hex);
        hold_number(marking, marking->decimal);
    }
    marking->hex = marking->decimal = marking->digits = 0;
}

static void search_heap(struct marking *marking, word start, word end) {
    for (word ref = start; ref < end; ref += sizeof(word)) {
        word value = __atomic_load_n(HEAP_ALIGNED(word, ref), __ATOMIC_RELAXED);
        if (!value && !marking->digits)
            continue;
        hold_number(marking, value);
        for (size_t i = 0; i < sizeof value; i++, value >>= CHAR_BIT)
            search_byte(marking, (uint8_t)value);
    }
}

/* Leaves out two kinds of memory that mention things which the script no longer uses: the stack state, with
 * the ids of all recent notes, and what earlier hits have left in the slots. Only a slot's deltas last. */
static void search_range(struct marking *marking, struct heap_range range) {
    search_heap(marking, range.start, MIN(range.end, CONTROL->stack_state));
    word start = MAX(range.start, CONTROL->stack_state + sizeof(struct stack_state));
    for (word index = 0; index <= CONTROL->slot_count; index++) {
        word slot = CONTROL->slots + index * CONTROL->slot_size;
        search_heap(marking, start, MIN(range.end, slot));
        start = MAX(start, slot + CONTROL->record_offset + CONTROL->record_capacity);
    }
    search_heap(marking, start, range.end);
}

static void mark(struct symbols *symbols, const struct heap_range *ranges, size_t count) {
    struct marking marking = {.symbols = symbols};
    symbols->searched_bytes = 0;
    for (const struct heap_range *range = ranges; range < ranges + count; range++) {
        search_range(&marking, *range);
        symbols->searched_bytes += range->end - range->start;
    }
    word_map_each (entry, &symbols->kept) {
        const struct kept *kept = entry->value;
        if (is_in_use(symbols, kept->generation))
            hold_kept(&marking, entry->key, kept->generation);
    }
}

static bool sweep_kept(void *value, void *data) {
    struct symbols *symbols = data;
    const struct kept *kept = value;
    if (!is_in_use(symbols, kept->generation))
        symbols->bytes -= sizeof *kept + kept->size;
    return is_in_use(symbols, kept->generation);
}

bool symbols_should_collect(const struct symbols *symbols) {
    size_t growth = MAX(LEAST_GROWTH, symbols->searched_bytes / HEAP_BYTES_PER_GROWTH);
    return symbols->bytes > symbols->collected_bytes + MAX(growth, symbols->collected_bytes / 8) ||
           symbols->new_files >= MOST_NEW_FILES ||
           (symbols->bytes && clock_ns(CLOCK_MONOTONIC) > symbols->collection_due_ns);
}

void symbols_collect(struct symbols *symbols, const struct heap_range *ranges, size_t count) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    mark(symbols, ranges, count);
    word_map_filter(&symbols->kept, sweep_kept, symbols);
    sweep_spaces(symbols);
    sweep_files(symbols);
    for (size_t i = 0; i < REMEMBERED_FACTS; i++)
        __atomic_store_n(&STACK_STATE->facts[i], 0, __ATOMIC_RELAXED);
    __atomic_fetch_add(&STACK_STATE->collections, 1, __ATOMIC_SEQ_CST);
    symbols->generation++;
    symbols->collected_bytes = symbols->bytes;
    symbols->new_files = 0;
    /* The surviving blocks are scattered, so the allocator would otherwise keep the free pages between
     * them. */
    malloc_trim(0);
    int64_t spent_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
    symbols->collection_due_ns = start_ns + MAX(LONGEST_GENERATION_NS, spent_ns * GENERATION_PER_SEARCH);
}
