/* Remembers the mappings that handlers have reported, so that an address can be named outside its process: in
 * an end probe, or after the process has exited.
 *
 * A randomised address belongs to one file only. Programs that are not position-independent all load at the
 * same addresses, so an address of theirs is ambiguous. It is then looked up in the process that contains the
 * most frames of its stack, or failing that, in target(). */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Once a mapping is confirmed to exist in its process, it is not checked again for this many generations. */
enum {
    MAPPING_LEASE = 4
};

void add_mapping(struct symbols *symbols, word id, word pid, struct user_mapping mapping) {
    struct address_space *space = word_map_get(&symbols->spaces, id);
    size_t count = space ? space->count : 0;
    size_t at = 0;
    while (at < count && memcmp(&space->mappings[at].mapping, &mapping, sizeof mapping) != 0)
        at++;
    if (at < count) {
        memmove(&space->mappings[at], &space->mappings[at + 1], (count - at - 1) * sizeof *space->mappings);
    } else {
        space = resize_block(space, sizeof *space + (count + 1) * sizeof *space->mappings);
        if (!count)
            *space = (struct address_space){.pid = pid};
        space->count++;
        word_map_put(&symbols->spaces, id, space);
        symbols->bytes += sizeof *space->mappings + (count ? 0 : sizeof *space);
        symbols->mapping_count++;
        symbols->is_indexed = symbols->is_shared = false;
    }
    space->mappings[space->count - 1] = (struct known_mapping){mapping, symbols->generation};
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
    add_mapping(symbols, space, note->pid, note->mapping);
    if (note->mapping.kind == MAPPING_OF_FILE)
        seek_file(symbols, note, start);
    else
        seek_unfiled_code(symbols, space, note);
}

static int compare_starts(const void *left, const void *right) {
    word a = ((const struct indexed_mapping *)left)->mapping.start;
    word b = ((const struct indexed_mapping *)right)->mapping.start;
    return a < b ? -1 : a > b;
}

static void index_mappings(struct symbols *symbols) {
    if (symbols->is_indexed)
        return;
    symbols->is_indexed = true;
    struct indexed_mapping *all = resize_block(symbols->mappings, symbols->mapping_count * sizeof *all);
    symbols->mappings = all;
    size_t count = 0;
    word_map_each (entry, &symbols->spaces) {
        struct address_space *space = entry->value;
        for (size_t i = 0; i < space->count; i++)
            all[count++] = (struct indexed_mapping){space->mappings[i].mapping, space, 0};
    }
    qsort(all, count, sizeof *all, compare_starts);
    word highest_end = 0;
    for (size_t i = 0; i < count; i++)
        all[i].highest_end = highest_end = MAX(highest_end, all[i].mapping.end);
}

/* Iterates over the mappings that contain the address. Pass NULL as `last` to get the first. */
static const struct indexed_mapping *next_holder(struct symbols *symbols, const struct indexed_mapping *last,
                                                 word address) {
    index_mappings(symbols);
    const struct indexed_mapping *all = symbols->mappings;
    size_t end = last ? (size_t)(last - all) : 0;
    for (size_t high = last ? 0 : symbols->mapping_count; end < high;) {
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

static word file_address_in(const struct indexed_mapping *holder, word address) {
    return holder->mapping.file_address + (address - holder->mapping.start);
}

/* Returns the file address on which all mappings of the address agree, AMBIGUOUS_FILE_ADDRESS if they
 * disagree, or 0 if there is none. A non-zero `space` or `pid` restricts the search to its mappings. */
static word agreed_file_address(struct symbols *symbols, word address, const struct address_space *space,
                                word pid) {
    word file_address = 0;
    each_holder(holder, symbols, address) {
        if ((space && holder->space != space) || (pid && holder->space->pid != pid))
            continue;
        if (file_address && file_address != file_address_in(holder, address))
            return AMBIGUOUS_FILE_ADDRESS;
        file_address = file_address_in(holder, address);
    }
    return file_address;
}

static word likeliest_file_address(struct symbols *symbols, const struct address_space *space, word address) {
    word file_address = space ? agreed_file_address(symbols, address, space, 0) : 0;
    if (!file_address && CONTROL->target)
        file_address = agreed_file_address(symbols, address, NULL, CONTROL->target);
    return file_address ? file_address : agreed_file_address(symbols, address, NULL, 0);
}

word resolve_address(struct symbols *symbols, const struct address_space *space, word address) {
    if (is_method_address(address))
        return file_address_of_method(address);
    word file_address = likeliest_file_address(symbols, space, address);
    if (file_address != AMBIGUOUS_FILE_ADDRESS)
        return file_address;
    count_loss(0, LOSS_AMBIGUOUS_ADDRESS);
    return 0;
}

static size_t count_held(const struct address_space *space, const word *frames, size_t count) {
    size_t held = 0;
    for (size_t i = 0; i < count; i++)
        for (const struct known_mapping *known = space->mappings; known < space->mappings + space->count;
             known++)
            if (frames[i] >= known->mapping.start && frames[i] < known->mapping.end) {
                held++;
                break;
            }
    return held;
}

const struct address_space *guess_space(struct symbols *symbols, const word *frames, size_t count) {
    size_t at = 0;
    while (at < count && agreed_file_address(symbols, frames[at], NULL, 0) != AMBIGUOUS_FILE_ADDRESS)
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
        is_tied |= held == most && file_address_in(holder, frames[at]) != file_address_in(best, frames[at]);
    }
    return best && !is_tied ? best->space : NULL;
}

static int compare_keys(const void *left, const void *right) {
    word a = ((const struct row *)left)->key;
    word b = ((const struct row *)right)->key;
    return a < b ? -1 : a > b;
}

void symbols_share_mappings(struct symbols *symbols) {
    if (!(symbols->needs & (NEED_SYMBOL_TABLES | NEED_LINE_TABLES)) || symbols->is_shared)
        return;
    symbols->is_shared = true;
    index_mappings(symbols);

    /* The answer changes only where a mapping starts or ends. */
    struct arena scratch = {0};
    struct row *bounds = arena_array(&scratch, struct row, 2 * symbols->mapping_count + 1);
    size_t count = 1;
    for (size_t i = 0; i < symbols->mapping_count; i++) {
        bounds[count++].key = symbols->mappings[i].mapping.start;
        bounds[count++].key = symbols->mappings[i].mapping.end;
    }
    qsort(bounds, count, sizeof *bounds, compare_keys);
    for (size_t i = 1; i < count; i++)
        bounds[i].value = bounds[i].key == bounds[i - 1].key
                              ? bounds[i - 1].value
                              : likeliest_file_address(symbols, NULL, bounds[i].key);
    drop_pages(&symbols->pages, symbols->shared_pages);
    STACK_STATE->known_mappings =
        store_rows(&symbols->pages, &(struct rows){.items = bounds, .count = count}, &symbols->shared_pages);
    arena_free(&scratch);
}

/* Forked processes, and programs that are not position-independent, repeat a mapping many times. It is enough
 * to keep one address space for each file that the address may be in. */
void hold_address(struct symbols *symbols, word address) {
    if (!next_holder(symbols, NULL, address))
        return;
    word held_file_addresses[MOST_USER_FILES] = {0};
    each_holder(holder, symbols, address) if (holder->space->held_generation == symbols->generation)
        held_file_addresses[FILE_NUMBER_OF(holder->mapping.file_address)] = file_address_in(holder, address);
    each_holder(holder, symbols, address) {
        word *held = &held_file_addresses[FILE_NUMBER_OF(holder->mapping.file_address)];
        if (*held != file_address_in(holder, address))
            holder->space->held_generation = symbols->generation;
        *held = file_address_in(holder, address);
    }
}

static bool is_mapped(word pid, const struct user_mapping *mapping) {
    char path[MAPPING_PATH_BYTES];
    spell_mapping_path(path, pid, mapping->start, mapping->end);
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The target's mappings stay, since an end probe may name any address of it. */
static bool sweep_space(void *value, void *data) {
    struct symbols *symbols = data;
    struct address_space *space = value;
    bool is_held =
        space->held_generation == symbols->generation || (space->pid && space->pid == CONTROL->target);
    bool lives = is_alive(space->pid);
    size_t count = 0;
    for (size_t i = 0; i < space->count; i++) {
        struct known_mapping known = space->mappings[i];
        if (is_held)
            known.generation = symbols->generation;
        else if (!is_in_use(symbols, known.generation) && lives && is_mapped(space->pid, &known.mapping))
            known.generation = symbols->generation + MAPPING_LEASE;
        if (!is_in_use(symbols, known.generation))
            continue;
        hold_file(symbols, known.mapping.file_address, MIN(known.generation, symbols->generation));
        space->mappings[count++] = known;
    }
    symbols->bytes -= (space->count - count) * sizeof *space->mappings + (count ? 0 : sizeof *space);
    symbols->mapping_count -= space->count - count;
    space->count = count;
    return count;
}

void sweep_spaces(struct symbols *symbols) {
    word_map_filter(&symbols->spaces, sweep_space, symbols);
    symbols->is_indexed = symbols->is_shared = false;
    symbols->chosen_space = NULL;
}
