/* Numbers and flags as names, from tables that the compiler builds (compiler/abi/names.h). */
#include "compiler/abi/names.h"

#include "runtime/lib/field.h"
#include "runtime/lib/sink.h"

INLINE const struct name_entry *entry_at(word table, word index) {
    return HEAP_ALIGNED(struct name_entry,
                        table + sizeof(struct name_table) + index * sizeof(struct name_entry));
}

struct name_search {
    word table, value;
    word low, high;
};

static long halve_step(word index, const word *slot) {
    (void)index;
    struct name_search *search = TEXT_WORK(struct name_search, *slot);
    if (search->low >= search->high)
        return 1;
    word middle = (search->low + search->high) / 2;
    if (entry_at(search->table, middle)->value < search->value)
        search->low = middle + 1;
    else
        search->high = middle;
    return 0;
}

ROUTINE_FUNCTION word name_of(word slot, word sink, word table, word value) {
    word count = HEAP_ALIGNED(struct name_table, table)->count;
    struct name_search *search = TEXT_WORK(struct name_search, slot);
    *search = (struct name_search){.table = table, .value = value, .low = count, .high = 2 * count};
    repeat(count, halve_step, slot);
    const struct name_entry *entry = entry_at(table, search->low);
    if (search->low == 2 * count || entry->value != value)
        return 0;
    return count_if_cut(slot, put_bytes(sink, table + entry->text, entry->length));
}

struct flag_walk {
    word sink, table, flags;
    word next, end; /* among the entries */
    word named;     /* the bits that have been named so far */
    word was_cut;
};

/* Counts the entries before the first that matches, up to WORDS_PER_STEP, since few match. It may read past
 * the last entry. */
INLINE word entries_before_match(const struct name_entry *entries, word flags) {
#pragma GCC unroll 8
    for (word index = 0; index < WORDS_PER_STEP; index++)
        if ((flags & entries[index].mask) == entries[index].value)
            return index;
    return WORDS_PER_STEP;
}

static long flag_step(word index, const word *slot) {
    (void)index;
    struct flag_walk *walk = TEXT_WORK(struct flag_walk, *slot);
    walk->next += entries_before_match(entry_at(walk->table, walk->next), walk->flags);
    FORGET_VALUES();
    if (walk->next >= walk->end)
        return 1;
    const struct name_entry *entry = entry_at(walk->table, walk->next++);
    if ((walk->flags & entry->mask) != entry->value || (walk->named & entry->mask))
        return 0;
    if (walk->named)
        put_packed(walk->sink, '|', 1);
    walk->named |= entry->mask;
    walk->was_cut |= put_bytes(walk->sink, walk->table + entry->text, entry->length);
    /* Once every bit has a name, only a name for 0 can follow. */
    if (walk->next < walk->end && !(walk->flags & ~walk->named))
        walk->next = entry[1].next_zero;
    return stop_if(walk->next >= walk->end);
}

INLINE word put_flags(word slot, word sink, word table, word flags, word first, word count) {
    struct flag_walk *walk = TEXT_WORK(struct flag_walk, slot);
    *walk =
        (struct flag_walk){.sink = sink, .table = table, .flags = flags, .next = first, .end = first + count};
    repeat(count, flag_step, slot);
    word rest = flags & ~walk->named;
    if (!rest)
        return count_if_cut(slot, walk->was_cut);
    if (walk->named)
        put_packed(sink, '|', 1);
    return count_if_cut(slot, put_number(slot, sink, rest, 'x' | CONVERSION_ALTERNATE));
}

ROUTINE_FUNCTION word flag_names(word slot, word sink, word table, word flags) {
    return put_flags(slot, sink, table, flags, 0, HEAP_ALIGNED(struct name_table, table)->count);
}

ROUTINE_FUNCTION word flag_names_among(word slot, word sink, word table, word flags, word range) {
    return put_flags(slot, sink, table, flags, NAME_RANGE_FIRST(range), NAME_RANGE_COUNT(range));
}
