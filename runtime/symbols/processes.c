/* The mappings that handlers have met, which give meaning to an address outside its process: in an end probe,
 * or after the process has gone.
 *
 * Randomised addresses belong to one file. Programs that are not position-independent share theirs, so then
 * the rest of the stack decides, or else target(). */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct address_space *address_space_of(struct symbols *symbols, word id, word pid) {
    struct address_space *space = find_by_word(&symbols->spaces, id);
    if (!space) {
        space = arena_new(symbols->arena, struct address_space);
        space->pid = pid;
        keep_by_word(symbols, &symbols->spaces, id, space);
    }
    return space;
}

void add_mapping(struct symbols *symbols, struct address_space *space, struct user_mapping mapping) {
    vector_each (known, &space->mappings)
        if (memcmp(known, &mapping, sizeof mapping) == 0)
            return;
    vector_push(symbols->arena, &space->mappings, mapping);
    vector_push(symbols->arena, &symbols->mappings, (struct indexed_mapping){mapping, space, 0});
}

void take_mapping_note(struct symbols *symbols, word space, const struct mapping_note *note) {
    char path[sizeof((struct stack_work *)0)->body];
    char *start = path + sizeof path - 1;
    *start = '\0';
    for (const char *part = note->names; part < note->names + note->names_length; part += strlen(part) + 1) {
        start -= strlen(part) + 1;
        memcpy(start + 1, part, strlen(part));
        *start = '/';
    }
    add_mapping(symbols, address_space_of(symbols, space, note->pid), note->mapping);
    seek_file(symbols, &note->mapping, note->pid, start);
}

static int compare_starts(const void *left, const void *right) {
    word a = ((const struct indexed_mapping *)left)->mapping.start;
    word b = ((const struct indexed_mapping *)right)->mapping.start;
    return a < b ? -1 : a > b;
}

static void sort_mappings(struct symbols *symbols) {
    if (symbols->sorted_count == symbols->mappings.count)
        return;
    symbols->sorted_count = symbols->mappings.count;
    qsort(symbols->mappings.items, symbols->mappings.count, sizeof(struct indexed_mapping), compare_starts);
    word highest_end = 0;
    vector_each (indexed, &symbols->mappings)
        indexed->highest_end = highest_end = MAX(highest_end, indexed->mapping.end);
}

/* Goes through the mappings that hold the address, starting from NULL. */
static const struct indexed_mapping *next_holder(struct symbols *symbols, const struct indexed_mapping *last,
                                                 word address) {
    sort_mappings(symbols);
    const struct indexed_mapping *all = symbols->mappings.items;
    size_t end = last ? (size_t)(last - all) : 0;
    for (size_t high = last ? 0 : symbols->mappings.count; end < high;) {
        size_t middle = (end + high) / 2;
        if (all[middle].mapping.start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    while (end-- && all[end].highest_end > address)
        if (all[end].mapping.end > address)
            return &all[end];
    return NULL;
}

#define each_holder(holder, symbols, address)                                                \
    for (const struct indexed_mapping *holder = next_holder(symbols, NULL, address); holder; \
         (holder) = next_holder(symbols, holder, address))

static word place_in(const struct indexed_mapping *holder, word address) {
    return holder->mapping.place + (address - holder->mapping.start);
}

/* The place that the mappings agree on, PLACE_AMBIGUOUS or 0. Only those of `space` and `pid` count, if
 * given. */
static word agreed_place(struct symbols *symbols, word address, const struct address_space *space, word pid) {
    word place = 0;
    each_holder(holder, symbols, address) {
        if ((space && holder->space != space) || (pid && holder->space->pid != pid))
            continue;
        if (place && place != place_in(holder, address))
            return PLACE_AMBIGUOUS;
        place = place_in(holder, address);
    }
    return place;
}

static word likeliest_place(struct symbols *symbols, const struct address_space *space, word address) {
    word place = space ? agreed_place(symbols, address, space, 0) : 0;
    if (!place && CONTROL->target)
        place = agreed_place(symbols, address, NULL, CONTROL->target);
    return place ? place : agreed_place(symbols, address, NULL, 0);
}

word resolve_address(struct symbols *symbols, const struct address_space *space, word address) {
    word place = likeliest_place(symbols, space, address);
    if (place != PLACE_AMBIGUOUS)
        return place;
    count_loss(0, LOSS_AMBIGUOUS_ADDRESS);
    return 0;
}

static size_t count_held(const struct address_space *space, const word *frames, size_t count) {
    size_t held = 0;
    for (size_t i = 0; i < count; i++)
        vector_each (mapping, &space->mappings)
            if (frames[i] >= mapping->start && frames[i] < mapping->end) {
                held++;
                break;
            }
    return held;
}

const struct address_space *guess_space(struct symbols *symbols, const word *frames, size_t count) {
    size_t at = 0;
    while (at < count && agreed_place(symbols, frames[at], NULL, 0) != PLACE_AMBIGUOUS)
        at++;
    if (at == count)
        return NULL;

    const struct indexed_mapping *best = NULL;
    size_t most = 0;
    bool is_tied = false;
    each_holder(holder, symbols, frames[at]) {
        size_t held = count_held(holder->space, frames, count);
        if (!best || held > most) {
            best = holder;
            most = held;
            is_tied = false;
        }
        is_tied |= held == most && place_in(holder, frames[at]) != place_in(best, frames[at]);
    }
    return best && !is_tied ? best->space : NULL;
}

static int compare_keys(const void *left, const void *right) {
    word a = ((const struct row *)left)->key;
    word b = ((const struct row *)right)->key;
    return a < b ? -1 : a > b;
}

void symbols_share_mappings(struct symbols *symbols) {
    if (!(symbols->needs & (NEED_SYMBOL_TABLES | NEED_LINE_TABLES)) ||
        symbols->shared_count == symbols->mappings.count)
        return;
    symbols->shared_count = symbols->mappings.count;

    /* The answer changes only where a mapping starts or ends. */
    struct arena scratch = {0};
    struct row *bounds = arena_array(&scratch, struct row, 2 * symbols->mappings.count + 1);
    size_t count = 1;
    vector_each (indexed, &symbols->mappings) {
        bounds[count++].key = indexed->mapping.start;
        bounds[count++].key = indexed->mapping.end;
    }
    qsort(bounds, count, sizeof *bounds, compare_keys);
    for (size_t i = 1; i < count; i++)
        bounds[i].value = bounds[i].key == bounds[i - 1].key ? bounds[i - 1].value
                                                             : likeliest_place(symbols, NULL, bounds[i].key);
    drop_pages(&symbols->pages, symbols->shared_pages);
    STACK_STATE->known_mappings =
        store_rows(&symbols->pages, &(struct rows){.items = bounds, .count = count}, &symbols->shared_pages);
    arena_free(&scratch);
}
