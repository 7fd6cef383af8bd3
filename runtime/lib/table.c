/* Finds, adds and removes the entries of an array (compiler/abi/table.h).
 *
 * Each kind of key has its own routines, inlined from the same code. Those for the simple kinds run faster,
 * and give the verifier far less to check. */
#include "runtime/lib/table.h"

#include "runtime/lib/clock.h"

/* Code tests single bits of a kind, because for BPF clang does not fold two comparisons joined by ||. */
enum key_kind {
    HAS_STRINGS = 1,
    HAS_SEVERAL = 2,
    ONE_LONG = 0,
    ONE_STRING = HAS_STRINGS,
    ALL_LONGS = HAS_SEVERAL,
    ANY_KEYS = HAS_SEVERAL | HAS_STRINGS,
};

/* A walk down a tree, in slot.table_work. */
struct walk {
    word shape, hash, key;
    word link, at; /* the link to the entry to look at next, and that entry's ref */
    word path;     /* the hash, rotated so that its top bits choose the next child */
};

#define WALK(slot_ref) ((struct walk *)HEAP(struct slot, slot_ref)->table_work)

/* These are global only so that the verifier checks each of them once. */
word hash_string_key(word slot, word hash, word string);
word string_keys_equal(word left, word right);
word table_add(word slot, word shape, word table, word size_index);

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

/* One more round of mixing, or keys with a regular stride would cluster under a few roots. */
INLINE word finish_hash(word hash) {
    return mix(hash ^ hash >> 32, 0) >> 32;
}

ROUTINE_FUNCTION word text_hash(word slot, word string) {
    return finish_hash(hash_string(slot, 0, string));
}

INLINE word root_of(const struct table_shape *shape, word table, word hash) {
#ifndef __bpf__
    if (shape->wide_roots)
        return shape->wide_roots + (hash & shape->wide_mask) * sizeof(uint32_t);
#endif
    return table + offsetof(struct table, roots) + (hash & shape->root_mask) * sizeof(uint32_t);
}

INLINE bool is_string_key(const struct table_shape *shape, word index, enum key_kind kind) {
    return kind == ANY_KEYS ? shape->string_keys >> index & 1 : kind == ONE_STRING;
}

/* Volatile, or clang would merge the two bounds into one that the verifier cannot follow. */
INLINE bool has_more_keys(const struct table_shape *shape, word index, enum key_kind kind) {
    if (!(kind & HAS_SEVERAL))
        return index < 1;
    return index < MAX_KEYS && index < *(const volatile uint32_t *)&shape->key_count;
}

INLINE const word *keys_of(word slot, enum key_kind kind) {
    return !(kind & HAS_SEVERAL) ? &WALK(slot)->key : HEAP(struct slot, slot)->keys;
}

INLINE bool has_keys(word slot, word shape_ref, word entry, enum key_kind kind) {
    if (kind & HAS_STRINGS)
        entry = entry_in_heap(slot, shape_ref, entry, 0);
    const struct table_shape *shape = SHAPE(shape_ref);
    const word *keys = keys_of(slot, kind);
    for (word index = 0; has_more_keys(shape, index, kind); index++) {
        word stored = entry + shape->key_offset[index];
        if (is_string_key(shape, index, kind) ? !string_keys_equal(stored, keys[index])
            : kind == ANY_KEYS                ? *HEAP(word, stored) != keys[index]
                                              : pool_load64(stored) != keys[index])
            return false;
    }
    return true;
}

INLINE long go_down(struct walk *walk) {
    uint32_t path = walk->path;
    walk->link = ENTRY_FIELD(walk->at, children) + (path >> 30) * sizeof(uint32_t);
    walk->path = path << 2 | path >> 30;
    walk->at = pool_load32(walk->link);
    return stop_if(!walk->at);
}

INLINE long search_step(word slot, enum key_kind kind) {
    struct walk *walk = WALK(slot);
    bool may_match = kind == ONE_LONG || pool_load32(ENTRY_FIELD(walk->at, hash)) == walk->hash;
    return may_match && has_keys(slot, walk->shape, walk->at, kind) ? 1 : go_down(walk);
}

#define SEARCH_STEP(name, kind)                      \
    static long name(word index, const word *slot) { \
        (void)index;                                 \
        return search_step(*slot, kind);             \
    }

SEARCH_STEP(search_long_step, ONE_LONG)
SEARCH_STEP(search_string_step, ONE_STRING)
SEARCH_STEP(search_longs_step, ALL_LONGS)
SEARCH_STEP(search_any_step, ANY_KEYS)

INLINE word hash_keys(word slot, const struct table_shape *shape, word key, enum key_kind kind) {
    if (!(kind & HAS_SEVERAL))
        return finish_hash(kind == ONE_LONG ? mix(0, key) : hash_string(slot, 0, key));
    const word *keys = keys_of(slot, kind);
    word hash = 0;
    for (word index = 0; has_more_keys(shape, index, kind); index++)
        hash = is_string_key(shape, index, kind) ? hash_string_key(slot, hash, keys[index])
                                                 : mix(hash, keys[index]);
    return finish_hash(hash);
}

/* Returns the ref of the element's value. If there is no such element, returns 0 and leaves in the walk the
 * hash and the link for a new entry. */
INLINE word search(word slot, word shape, word table, word key, enum key_kind kind) {
    word hash = hash_keys(slot, SHAPE(shape), key, kind);
    struct walk *walk = WALK(slot);
    word link = root_of(SHAPE(shape), table, hash), root = *HEAP(uint32_t, link);
    walk->hash = hash;
    walk->link = link;
    if (!root)
        return 0;
    /* Generated code has tried the root already, except for a long string. */
    if (kind == ONE_STRING && !is_far(root) && string_keys_equal(root + SHAPE(shape)->key_offset[0], key))
        return root + TABLE_VALUE;
    walk->shape = shape;
    walk->key = key;
    walk->at = root;
    walk->path = hash;
    repeat(MOST_REPEATS,
           kind == ONE_LONG     ? search_long_step
           : kind == ONE_STRING ? search_string_step
           : kind == ALL_LONGS  ? search_longs_step
                                : search_any_step,
           slot);
    return walk->at ? walk->at + TABLE_VALUE : 0;
}

#ifdef __bpf__

INLINE word take_entry(word slot, const struct table_shape *shape, word size) {
    (void)shape;
    return pool_take(slot, size);
}

INLINE void widen(word slot, struct table_shape *shape, word table) {
    (void)slot, (void)shape, (void)table;
}

#else

INLINE word take_entry(word slot, const struct table_shape *shape, word size) {
    return shape->is_private ? pool_take_private(size) : pool_take(slot, size);
}

/* Doubles the roots of a table that no BPF code sees, to keep its trees shallow. Without memory for that, the
 * trees just get deeper. */
static void widen(word slot, struct table_shape *shape, word table) {
    word width = 1 + (word)(shape->wide_roots ? shape->wide_mask : shape->root_mask);
    word roots = shape->is_private && TABLE(table)->count > width
                     ? pool_take_private(2 * width * sizeof(uint32_t))
                     : 0;
    if (!roots)
        return;
    shape->wide_roots = roots;
    shape->wide_mask = 2 * width - 1;
    struct walk *walk = WALK(slot);
    for (word entry = TABLE(table)->oldest; entry; entry = ENTRY(entry)->newer) {
        __builtin_memset(ENTRY(entry)->children, 0, sizeof ENTRY(entry)->children);
        walk->path = ENTRY(entry)->hash;
        walk->link = root_of(shape, table, walk->path);
        for (walk->at = pool_load32(walk->link); walk->at;)
            go_down(walk);
        pool_store32(walk->link, entry);
    }
}

#endif

INLINE void uncount(const struct table_shape *shape) {
    if (shape->total_count)
        __sync_fetch_and_add(HEAP_ALIGNED(word, shape->total_count), -1);
}

INLINE bool count_within_capacity(const struct table_shape *shape, const struct table *table) {
    if (!shape->total_count)
        return table->count < shape->capacity;
    if (__sync_fetch_and_add(HEAP_ALIGNED(word, shape->total_count), 1) < shape->capacity)
        return true;
    uncount(shape);
    return false;
}

/* A coarse clock must not give one slot the same time twice. */
INLINE word next_sequence(struct slot *slot, const struct table_shape *shape, struct table *table) {
    if (!shape->is_timed)
        return table->insertions++;
    word now = now_ns();
    return slot->last_sequence = now > slot->last_sequence ? now : slot->last_sequence + 1;
}

/* Adds an entry at the walk's link and returns it, for the caller to store the keys. Fails with 0, as
 * table_insert does. */
ROUTINE_FUNCTION word table_add(word slot_ref, word shape_ref, word table_ref, word size_index) {
    struct slot *slot = HEAP(struct slot, slot_ref);
    struct table_shape *shape = SHAPE(shape_ref);
    struct table *table = TABLE(table_ref);
    if (shape->capacity && !count_within_capacity(shape, table)) {
        slot->result = true;
        return 0;
    }
    size_index = at_most(size_index, ENTRY_SIZE_COUNT - 1);
    word ref = table->free_lists[size_index];
    if (ref && shape->cleared_size > sizeof(word))
        pool_write(slot_ref, ref + TABLE_VALUE, 0, shape->cleared_size);
    if (!ref)
        ref = take_entry(slot_ref, shape, shape->entry_sizes[size_index]);

    /* The walk is over, so its fields are free. Passing the values through them makes the verifier forget
     * what it knew of them. */
    volatile struct walk *walk = (struct walk *)slot->table_work;
    walk->at = ref;
    walk->path = next_sequence(slot, shape, table);
    ref = walk->at;
    struct entry_with_word {
        struct table_entry header;
        word first_word;
    } *entry = ref ? POOL_AT(struct entry_with_word, ref) : NULL;
    if (!entry) {
        uncount(shape);
        return slot->result = false;
    }
    table->free_lists[size_index] = entry->header.newer;
    *entry = (struct entry_with_word){
        {.older = table->newest, .hash = walk->hash, .size_index = size_index, .sequence = walk->path}, 0};

    if (table->count++) {
        pool_store32(ENTRY_FIELD(table->newest, newer), ref);
        pool_store32(walk->link, ref);
    } else {
        *HEAP(uint32_t, walk->link) = table->oldest = ref;
    }
    table->newest = ref;
    widen(slot_ref, shape, table_ref);
    return ref;
}

INLINE word size_index_for(const struct table_shape *shape, word last_key) {
    word size = shape->key_offset[at_most(shape->last_key, MAX_KEYS - 1)] +
                STRING_SIZE(HEAP(struct string, last_key)->length);
    word index = 0;
    for (word smaller = 0; smaller < ENTRY_SIZE_COUNT - 1; smaller++)
        index += (shape->entry_sizes[smaller] - size) >> 63;
    return index;
}

INLINE void store_key(word slot, word stored, word key, bool is_string) {
    if (!is_string) {
        pool_store64(stored, key);
    } else if (is_far(stored)) {
        pool_write(slot, stored, key, sizeof(word) * (1 + words_of(HEAP(struct string, key)->length)));
    } else {
        word *words = HEAP(word, stored);
        words[1] = words[2] = 0;
        record_put_string(slot, stored, key);
    }
}

INLINE word insert(word slot, word shape_ref, word table, word key, enum key_kind kind) {
    word value = search(slot, shape_ref, table, key, kind);
    if (value)
        return value;
    const struct table_shape *shape = SHAPE(shape_ref);
    const word *keys = HEAP(struct slot, slot)->keys;
    word size_index = kind == ONE_STRING ? size_index_for(shape, key)
                      : kind == ANY_KEYS && shape->string_keys
                          ? size_index_for(shape, keys[at_most(shape->last_key, MAX_KEYS - 1)])
                          : 0;
    word entry = table_add(slot, shape_ref, table, size_index);
    if (!entry)
        return 0;
    if (kind == ONE_LONG && !is_far(entry))
        *HEAP(word, entry + shape->key_offset[0]) = key;
    else if (!(kind & HAS_SEVERAL))
        store_key(slot, entry + shape->key_offset[0], key, kind == ONE_STRING);
    else
        for (word index = 0; has_more_keys(shape, index, kind); index++)
            store_key(slot, entry + shape->key_offset[index], keys[index], is_string_key(shape, index, kind));
    return entry + TABLE_VALUE;
}

ROUTINE_FUNCTION word table_find(word slot, word shape, word table) {
    return search(slot, shape, table, 0, ANY_KEYS);
}

ROUTINE_FUNCTION word table_insert(word slot, word shape, word table) {
    return insert(slot, shape, table, 0, ANY_KEYS);
}

ROUTINE_FUNCTION word table_find_longs(word slot, word shape, word table) {
    return search(slot, shape, table, 0, ALL_LONGS);
}

ROUTINE_FUNCTION word table_insert_longs(word slot, word shape, word table) {
    return insert(slot, shape, table, 0, ALL_LONGS);
}

ROUTINE_FUNCTION word table_find_long(word slot, word shape, word table, word key) {
    return search(slot, shape, table, key, ONE_LONG);
}

ROUTINE_FUNCTION word table_insert_long(word slot, word shape, word table, word key) {
    return insert(slot, shape, table, key, ONE_LONG);
}

ROUTINE_FUNCTION word table_find_string(word slot, word shape, word table, word key) {
    return search(slot, shape, table, key, ONE_STRING);
}

ROUTINE_FUNCTION word table_insert_string(word slot, word shape, word table, word key) {
    return insert(slot, shape, table, key, ONE_STRING);
}

/* Stops at the entry in walk.key. */
static long find_link_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    return walk->at == walk->key ? 1 : go_down(walk);
}

static long find_leaf_step(word index, const word *slot) {
    (void)index;
    struct walk *walk = WALK(*slot);
    for (word child = 0; child < ENTRY_CHILDREN; child++) {
        word link = ENTRY_FIELD(walk->at, children) + child * sizeof(uint32_t), below = pool_load32(link);
        if (below) {
            walk->link = link;
            walk->at = below;
            return 0;
        }
    }
    return 1;
}

/* Removes an entry from its tree. Any leaf below the entry can replace it, since the path to that leaf leads
 * through the entry. */
INLINE void take_from_tree(word slot, word root, word ref, word hash) {
    struct walk *walk = WALK(slot);
    walk->key = ref;
    walk->link = root;
    walk->at = *HEAP(uint32_t, root);
    walk->path = hash;
    repeat(MOST_REPEATS, find_link_step, slot);
    word link = walk->link;
    repeat(MOST_REPEATS, find_leaf_step, slot);
    pool_store32(walk->link, 0);
    if (walk->at == ref)
        return;
    for (word offset = 0; offset < ENTRY_CHILDREN * sizeof(uint32_t); offset += sizeof(word))
        pool_store64(ENTRY_FIELD(walk->at, children) + offset,
                     pool_load64(ENTRY_FIELD(ref, children) + offset));
    pool_store32(link, walk->at);
}

INLINE void free_entry(struct table *table, struct table_entry *entry, word ref) {
    uint32_t *free_list = &table->free_lists[at_most(entry->size_index, ENTRY_SIZE_COUNT - 1)];
    entry->newer = *free_list;
    *free_list = ref;
    table->count--;
}

ROUTINE_FUNCTION word table_remove(word slot, word shape_ref, word table_ref, word value) {
    word ref = value - TABLE_VALUE;
    struct table_entry *entry = POOL_AT(struct table_entry, ref);
    if (!entry)
        return 0;
    struct table *table = TABLE(table_ref);
    word older = entry->older, newer = entry->newer, hash = entry->hash;
    free_entry(table, entry, ref);
    const struct table_shape *shape = SHAPE(shape_ref);
    uncount(shape);
    word root = root_of(shape, table_ref, hash);
    if (!table->count) {
        *HEAP(uint32_t, root) = table->oldest = table->newest = 0;
        return 0;
    }
    pool_store32(older ? ENTRY_FIELD(older, newer) : table_ref + offsetof(struct table, oldest), newer);
    pool_store32(newer ? ENTRY_FIELD(newer, older) : table_ref + offsetof(struct table, newest), older);
    take_from_tree(slot, root, ref, hash);
    return 0;
}

/* `pair` holds the ref of a table in its low half, and the ref of its shape in its high half. */
static long clear_step(word index, const word *pair) {
    (void)index;
    struct table *table = TABLE(*pair);
    word ref = table->oldest;
    struct table_entry *entry = ref ? POOL_AT(struct table_entry, ref) : NULL;
    if (!entry)
        return 1;
    *HEAP(uint32_t, root_of(SHAPE(*pair >> 32), (uint32_t)*pair, entry->hash)) = 0;
    table->oldest = entry->newer;
    free_entry(table, entry, ref);
    return 0;
}

ROUTINE_FUNCTION word table_clear(word slot, word shape, word table_ref) {
    (void)slot;
    struct table *table = TABLE(table_ref);
    if (!can_repeat(table->count))
        return table->count;
    repeat(EVERY_ENTRY, clear_step, (uint32_t)table_ref | shape << 32);
    table->newest = 0;
    return 0;
}

ROUTINE_FUNCTION word table_copy_entry(word slot, word shape, word entry, word copy) {
    word index = at_most(pool_load32(ENTRY_FIELD(entry, size_index)), ENTRY_SIZE_COUNT - 1);
    word size = SHAPE(shape)->entry_sizes[index];
    for (word done = 0; done < POOL_PAGE_BYTES / 2 && done < size; done += POOL_LARGEST_COPY)
        pool_read(slot, copy + done, entry + done, at_most(size - done, POOL_LARGEST_COPY));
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
