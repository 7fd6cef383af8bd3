/* Finding, adding and removing the entries of an array (compiler/abi/table.h).
 *
 * There are at least as many buckets as entries, so the first entry of a chain nearly always settles a
 * search. That case is straight code, and only the rest of a chain is a loop. An array whose only key is a
 * long has routines of its own, so that a program which needs no others has no strings to verify. */
#include "runtime/lib/table.h"

#include "runtime/lib/string_words.h"

/* A walk along a chain, in slot.table_work. */
struct walk {
    word table, hash, key;
    word at; /* the entry, or for a removal the link, that is next to look at */
};

#define WALK(slot_ref) ((struct walk *)HEAP(struct slot, slot_ref)->table_work)

/* These are global only so that the verifier checks each of them once. */
word hash_string_key(word hash, word string);
word string_keys_equal(word left, word right);
word copy_string_key(word to, word from);
word entry_has_keys(word slot, word table, word entry);
word table_add(word slot, word table, word hash);

ROUTINE_FUNCTION word hash_string_key(word hash, word string) {
    return hash_string_words(hash, string);
}

ROUTINE_FUNCTION word string_keys_equal(word left, word right) {
    return equal_string_words(left, right);
}

ROUTINE_FUNCTION word copy_string_key(word to, word from) {
    return copy_string_words(to, from);
}

/* The verifier gets its bound from MAX_KEYS. */
INLINE word key_count(const struct table *table) {
    return at_most(table->key_count, MAX_KEYS);
}

INLINE bool is_string_key(const struct table *table, word index) {
    return table->string_keys >> index & 1;
}

/* One more round, or keys with a regular stride would crowd into a few buckets. */
INLINE word finish_hash(word hash) {
    return hash_word(hash, 0) >> 32;
}

INLINE word bucket_of(const struct table *table, word hash) {
    return table->buckets + (hash & table->bucket_mask) * sizeof(uint32_t);
}

INLINE word value_of(word entry) {
    return entry ? entry + TABLE_VALUE : 0;
}

ROUTINE_FUNCTION word entry_has_keys(word slot, word table_ref, word entry) {
    const struct table *table = TABLE(table_ref);
    const word *keys = HEAP(struct slot, slot)->keys;
    for (word index = 0, count = key_count(table); index < count; index++) {
        word stored = entry + table->key_offset[index];
        if (is_string_key(table, index) ? !string_keys_equal(stored, keys[index])
                                        : *HEAP(word, stored) != keys[index])
            return false;
    }
    return true;
}

static long search_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    const struct table_entry *entry = ENTRY(walk->at);
    if (entry->hash == walk->hash && entry_has_keys(*slot, walk->table, walk->at))
        return 1;
    walk->at = entry->chain;
    return stop_if(!walk->at);
}

/* Returns the value's ref or 0, and leaves the hash of the keys in the walk. */
INLINE word search(word slot, word table_ref) {
    const struct table *table = TABLE(table_ref);
    const word *keys = HEAP(struct slot, slot)->keys;
    word hash = 0;
    for (word index = 0, count = key_count(table); index < count; index++)
        hash =
            is_string_key(table, index) ? hash_string_key(hash, keys[index]) : hash_word(hash, keys[index]);
    hash = finish_hash(hash);

    struct walk *walk = WALK(slot);
    walk->hash = hash;
    word first = *HEAP(uint32_t, bucket_of(table, hash));
    if (!first)
        return 0;
    const struct table_entry *entry = ENTRY(first);
    if (entry->hash == hash && entry_has_keys(slot, table_ref, first))
        return first + TABLE_VALUE;
    if (!entry->chain)
        return 0;

    walk->table = table_ref;
    walk->at = entry->chain;
    repeat(MOST_REPEATS, search_step, slot);
    return value_of(walk->at);
}

static long search_long_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    if (*HEAP(word, walk->at + TABLE(walk->table)->key_offset[0]) == walk->key)
        return 1;
    walk->at = ENTRY(walk->at)->chain;
    return stop_if(!walk->at);
}

INLINE word search_long(word slot, word table_ref, word key) {
    const struct table *table = TABLE(table_ref);
    word first = *HEAP(uint32_t, bucket_of(table, finish_hash(hash_word(0, key))));
    if (!first)
        return 0;
    if (*HEAP(word, first + table->key_offset[0]) == key)
        return first + TABLE_VALUE;
    word second = ENTRY(first)->chain;
    if (!second)
        return 0;

    struct walk *walk = WALK(slot);
    walk->table = table_ref;
    walk->key = key;
    walk->at = second;
    repeat(MOST_REPEATS, search_long_step, slot);
    return value_of(walk->at);
}

/* Returns a new entry that lacks only its keys, or 0 if the table is full. */
ROUTINE_FUNCTION word table_add(word slot, word table_ref, word hash) {
    struct table *table = TABLE(table_ref);
    if (table->count >= table->capacity) {
        if (!table->wraps)
            return 0;
        table_remove(slot, table_ref, table->oldest + TABLE_VALUE);
    }

    word ref = table->free_list;
    if (ref)
        table->free_list = ENTRY(ref)->chain;
    else
        ref = table->entries + (word)table->touched++ * table->entry_size;

    struct table_entry *entry = ENTRY(ref);
    uint32_t *bucket = HEAP(uint32_t, bucket_of(table, hash));
    entry->newer = 0;
    entry->older = table->newest;
    entry->chain = *bucket;
    entry->hash = hash;
    entry->sequence = table->insertions++;
    *bucket = ref;
    if (entry->older)
        ENTRY(entry->older)->newer = ref;
    else
        table->oldest = ref;
    table->newest = ref;
    table->count++;

    if (table->cleared_size == sizeof(word))
        *(word *)(entry + 1) = 0;
    else
        heap_zero(slot, ref + TABLE_VALUE, table->cleared_size);
    return ref;
}

ROUTINE_FUNCTION word table_find(word slot, word table) {
    return search(slot, table);
}

ROUTINE_FUNCTION word table_find_long(word slot, word table, word key) {
    return search_long(slot, table, key);
}

ROUTINE_FUNCTION word table_insert(word slot, word table_ref) {
    word value = search(slot, table_ref);
    if (value)
        return value;
    word entry = table_add(slot, table_ref, WALK(slot)->hash);
    if (!entry)
        return 0;

    const struct table *table = TABLE(table_ref);
    const word *keys = HEAP(struct slot, slot)->keys;
    for (word index = 0, count = key_count(table); index < count; index++) {
        word stored = entry + table->key_offset[index];
        if (is_string_key(table, index))
            copy_string_key(stored, keys[index]);
        else
            *HEAP(word, stored) = keys[index];
    }
    return entry + TABLE_VALUE;
}

ROUTINE_FUNCTION word table_insert_long(word slot, word table, word key) {
    word value = search_long(slot, table, key);
    if (value)
        return value;
    word entry = table_add(slot, table, finish_hash(hash_word(0, key)));
    if (!entry)
        return 0;
    *HEAP(word, entry + TABLE(table)->key_offset[0]) = key;
    return entry + TABLE_VALUE;
}

/* Stops at the link that leads to the entry in walk.key. */
static long find_link_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    word next = *HEAP(uint32_t, walk->at);
    if (next == walk->key || !next)
        return 1;
    walk->at = next + offsetof(struct table_entry, chain);
    return 0;
}

ROUTINE_FUNCTION word table_remove(word slot, word table_ref, word value) {
    if (!value)
        return 0;
    struct table *table = TABLE(table_ref);
    word ref = value - TABLE_VALUE;
    struct table_entry *entry = ENTRY(ref);

    word link = bucket_of(table, entry->hash);
    if (*HEAP(uint32_t, link) != ref) {
        struct walk *walk = WALK(slot);
        walk->key = ref;
        walk->at = link;
        repeat(MOST_REPEATS, find_link_step, slot);
        link = walk->at;
        if (*HEAP(uint32_t, link) != ref)
            return 0; /* it was removed already */
    }
    *HEAP(uint32_t, link) = entry->chain;

    if (entry->older)
        ENTRY(entry->older)->newer = entry->newer;
    else
        table->oldest = entry->newer;
    if (entry->newer)
        ENTRY(entry->newer)->older = entry->older;
    else
        table->newest = entry->older;
    entry->chain = table->free_list;
    table->free_list = ref;
    table->count--;
    return 0;
}

static long clear_step(word index, const word *table_ref) {
    (void)index;
    struct table *table = TABLE(*table_ref);
    if (!table->oldest)
        return 1;
    const struct table_entry *entry = ENTRY(table->oldest);
    *HEAP(uint32_t, bucket_of(table, entry->hash)) = 0;
    table->oldest = entry->newer;
    return 0;
}

ROUTINE_FUNCTION word table_clear(word slot, word table_ref) {
    (void)slot;
    struct table *table = TABLE(table_ref);
    for (int round = 0; round < ROUNDS_FOR_EVERY_ENTRY && table->oldest; round++)
        repeat(MOST_REPEATS, clear_step, table_ref);
    table->count = table->newest = table->free_list = table->touched = 0;
    return 0;
}

static long zero_step(word index, const word *ref) {
    *HEAP(word, *ref + index * sizeof(word)) = 0;
    return 0;
}

ROUTINE_FUNCTION word heap_zero(word slot, word ref, word size) {
    (void)slot;
    repeat(size / sizeof(word), zero_step, ref);
    return 0;
}

ROUTINE_FUNCTION word heap_copy(word slot, word to, word from, word size) {
    (void)slot;
    copy_block(to, from, at_most(size, MOST_BLOCK_BYTES));
    if (size > MOST_BLOCK_BYTES)
        copy_block(to + MOST_BLOCK_BYTES, from + MOST_BLOCK_BYTES, size - MOST_BLOCK_BYTES);
    return 0;
}
