/* Finding, adding and removing the entries of an array (compiler/abi/table.h).
 *
 * There are at least as many buckets as entries, so the first entry of a chain nearly always settles a
 * search. Arrays with one key have routines of their own, in which that case is straight code and only the
 * rest of a chain is a loop. They also leave the verifier far less to walk. */
#include "runtime/lib/table.h"

#include "runtime/lib/string_words.h"

/* A walk along a chain, in slot.table_work. */
struct walk {
    word table, hash, key;
    word at; /* the entry, or for a removal the link, that is next to look at */
};

#define WALK(slot_ref) ((struct walk *)HEAP(struct slot, slot_ref)->table_work)

/* These are global only so that the verifier checks each of them once. */
word hash_string_key(word slot, word hash, word string);
word string_keys_equal(word left, word right);
word table_add(word slot, word table, word hash);

/* Hashes some words of the text from walk.key to walk.at. A step of bpf_loop costs more than a word does. */
static long hash_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    const word *words = HEAP(word, walk->key);
    word hash = walk->hash, left = walk->at - walk->key;
#pragma GCC unroll 8
    for (word at = 0; at < WORDS_PER_STEP; at++) {
        hash = hash_word(hash, words[at]);
        if (left <= (at + 1) * sizeof(word))
            break;
    }
    walk->hash = hash;
    walk->key += WORDS_PER_STEP * sizeof(word);
    return stop_if(left <= WORDS_PER_STEP * sizeof(word));
}

/* compiler/lower/lookups.c generates the same hash for longs and short strings. */
INLINE word mix(word hash, word value) {
    return (hash + value) * HASH_MULTIPLIER;
}

/* Mixes a string into `hash`. */
INLINE word hash_string(word slot, word hash, word string) {
    const word *words = HEAP(word, string);
    word length = words[0];
    if (length <= SHORT_KEY_BYTES)
        return mix(mix(hash, length ? words[1] : 0), length > sizeof(word) ? words[2] : 0);
    struct walk *walk = WALK(slot);
    walk->hash = hash;
    walk->key = string + sizeof(struct string);
    walk->at = walk->key + length;
    repeat(MOST_REPEATS, hash_step, slot);
    return walk->hash;
}

ROUTINE_FUNCTION word hash_string_key(word slot, word hash, word string) {
    return hash_string(slot, hash, string);
}

ROUTINE_FUNCTION word string_keys_equal(word left, word right) {
    return equal_string_words(left, right);
}

/* One more round, or keys with a regular stride would crowd into a few buckets. */
INLINE word finish_hash(word hash) {
    return mix(hash ^ hash >> 32, 0) >> 32;
}

INLINE word bucket_of(const struct table *table, word hash) {
    return table->buckets + (hash & table->bucket_mask) * sizeof(uint32_t);
}

INLINE bool is_string_key(const struct table *table, word index) {
    return table->string_keys >> index & 1;
}

/* Volatile, or clang would merge the two bounds into one that the verifier cannot follow. */
INLINE bool has_more_keys(const struct table *table, word index) {
    return index < MAX_KEYS && index < *(const volatile uint32_t *)&table->key_count;
}

/* Returns the value of the entry, from `first` on, at which `step` stops; or 0. */
INLINE word search_chain(word slot, word table, word first, long (*step)(word, const word *)) {
    if (!first)
        return 0;
    struct walk *walk = WALK(slot);
    walk->table = table;
    walk->at = first;
    repeat(MOST_REPEATS, step, slot);
    return walk->at ? walk->at + TABLE_VALUE : 0;
}

INLINE long go_along_chain(struct walk *walk) {
    walk->at = ENTRY(walk->at)->chain;
    return stop_if(!walk->at);
}

static long search_step(word step, const word *slot) {
    (void)step;
    struct walk *walk = WALK(*slot);
    if (ENTRY(walk->at)->hash != walk->hash)
        return go_along_chain(walk);

    const struct table *table = TABLE(walk->table);
    const word *keys = HEAP(struct slot, *slot)->keys;
    for (word index = 0; has_more_keys(table, index); index++) {
        word stored = walk->at + table->key_offset[index];
        if (is_string_key(table, index) ? !string_keys_equal(stored, keys[index])
                                        : *HEAP(word, stored) != keys[index])
            return go_along_chain(walk);
    }
    return 1;
}

/* Leaves the hash of the keys in the walk. */
INLINE word search(word slot, word table_ref) {
    const struct table *table = TABLE(table_ref);
    const word *keys = HEAP(struct slot, slot)->keys;
    word hash = 0;
    for (word index = 0; has_more_keys(table, index); index++)
        hash =
            is_string_key(table, index) ? hash_string_key(slot, hash, keys[index]) : mix(hash, keys[index]);
    hash = finish_hash(hash);
    WALK(slot)->hash = hash;
    return search_chain(slot, table_ref, *HEAP(uint32_t, bucket_of(table, hash)), search_step);
}

INLINE bool has_only_key(const struct table *table, word entry, word key, bool is_string) {
    word stored = entry + table->key_offset[0];
    return is_string ? string_keys_equal(stored, key) : *HEAP(word, stored) == key;
}

INLINE long search_only_key_step(word slot, bool is_string) {
    struct walk *walk = WALK(slot);
    return has_only_key(TABLE(walk->table), walk->at, walk->key, is_string) ? 1 : go_along_chain(walk);
}

static long search_long_step(word index, const word *slot) {
    (void)index;
    return search_only_key_step(*slot, false);
}

static long search_string_step(word index, const word *slot) {
    (void)index;
    return search_only_key_step(*slot, true);
}

INLINE word hash_only_key(word slot, word key, bool is_string) {
    return finish_hash(is_string ? hash_string(slot, 0, key) : mix(0, key));
}

INLINE word search_only_key(word slot, word table_ref, word key, word hash, bool is_string) {
    const struct table *table = TABLE(table_ref);
    word first = *HEAP(uint32_t, bucket_of(table, hash));
    if (!first)
        return 0;
    if (has_only_key(table, first, key, is_string))
        return first + TABLE_VALUE;
    WALK(slot)->key = key;
    return search_chain(slot, table_ref, ENTRY(first)->chain,
                        is_string ? search_string_step : search_long_step);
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

INLINE void store_key(word slot, word stored, word key, bool is_string) {
    word *words = HEAP(word, stored);
    if (!is_string) {
        words[0] = key;
        return;
    }
    words[1] = words[2] = 0;
    record_put_string(slot, stored, key);
}

ROUTINE_FUNCTION word table_find(word slot, word table) {
    return search(slot, table);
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
    for (word index = 0; has_more_keys(table, index); index++)
        store_key(slot, entry + table->key_offset[index], keys[index], is_string_key(table, index));
    return entry + TABLE_VALUE;
}

INLINE word insert_only_key(word slot, word table, word key, bool is_string) {
    word hash = hash_only_key(slot, key, is_string);
    word value = search_only_key(slot, table, key, hash, is_string);
    if (value)
        return value;
    word entry = table_add(slot, table, hash);
    if (!entry)
        return 0;
    store_key(slot, entry + TABLE(table)->key_offset[0], key, is_string);
    return entry + TABLE_VALUE;
}

ROUTINE_FUNCTION word table_find_long(word slot, word table, word key) {
    return search_only_key(slot, table, key, hash_only_key(slot, key, false), false);
}

ROUTINE_FUNCTION word table_insert_long(word slot, word table, word key) {
    return insert_only_key(slot, table, key, false);
}

ROUTINE_FUNCTION word table_find_string(word slot, word table, word key) {
    return search_only_key(slot, table, key, hash_only_key(slot, key, true), true);
}

ROUTINE_FUNCTION word table_insert_string(word slot, word table, word key) {
    return insert_only_key(slot, table, key, true);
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
