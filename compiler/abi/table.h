/* A script's array: a hash table whose entries are also listed in insertion order.
 *
 * The low bits of a key's hash choose one of the table's roots (buckets). Entries that share a root form a
 * tree, in which each further pair of bits chooses a child. So a table grows by one entry at a time, to any
 * size, and no handler ever has to rehash it. Entries come from the pool (pool.h).
 *
 * A table has no lock of its own: either the handler holds a lock (locks.h), or the table is in the
 * handler's slot. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    ENTRY_CHILDREN = 4,
    ENTRY_SIZE_COUNT = 3, /* entries come in several sizes, so a short string key takes less room */
};

/* What all the tables of one array have in common. */
struct table_shape {
    uint32_t capacity; /* 0 for an array that grows */
    uint32_t key_count;
    uint32_t string_keys;          /* bit n: key n is a struct string, not a long */
    uint32_t key_offset[MAX_KEYS]; /* from the start of an entry */
    uint32_t last_key;             /* the key that is stored last, and so decides an entry's size */
    uint32_t entry_sizes[ENTRY_SIZE_COUNT];
    uint32_t value_size;   /* the value follows struct table_entry */
    uint32_t cleared_size; /* how many bytes at the start of the value a new entry needs zeroed */
    uint32_t root_mask;
    uint32_t is_timed; /* an entry's sequence is a time, which orders entries across tables */

    /* An array that is spread over shards has a table in each. */
    uint32_t group, offset_in_shard;
    uint32_t total_count; /* ref of a word that counts the entries in all shards, if there is a capacity */

    /* If is_private, no BPF code uses the table, so user space may move it to more roots as it fills. */
    uint32_t is_private, wide_roots, wide_mask;
};

/* All zeroes make an empty table. This struct is always within the heap, though the entries need not be. */
struct table {
    uint32_t count;
    uint32_t oldest, newest;
    uint32_t free_lists[ENTRY_SIZE_COUNT]; /* linked by `newer` */
    word insertions;
    uint32_t roots[];
};

#define TABLE_SIZE(roots) (sizeof(struct table) + ((roots) + 1) / 2 * sizeof(word))

/* Routines return the ref of an entry's value, which is TABLE_VALUE bytes after the entry's start. */
struct table_entry {
    uint32_t children[ENTRY_CHILDREN]; /* refs of entries, or 0 */
    uint32_t newer, older;
    uint32_t hash, size_index;
    word sequence; /* breaks ties in sorting: older first */
};

enum {
    TABLE_VALUE = sizeof(struct table_entry)
};

/* A string key of up to this many bytes is hashed as two words, and stored with zeroes to fill them. */
enum {
    SHORT_KEY_BYTES = 16
};
#define HASH_MULTIPLIER ((word)0x9e3779b97f4a7c15)

/* What <<< adds to. It is followed by a struct squares if the script uses @variance, and by a word for each
 * bucket of its histograms. With @percentile, a word follows for each percentile that a foreach sorts by, and
 * then a struct sketch. */
struct statistic {
    int64_t count, sum, min, max;
    int64_t carries; /* the true sum is `sum` plus this times 2^64, so it fits a long only if this is 0 */
};

/* The sum of squares, modulo 2^128. */
struct squares {
    word low, high;
};

enum {
    LOG_BUCKETS = 128,
    LOG_BUCKET_OF_ZERO = 64,
    MAX_LINEAR_BUCKETS = 2048
};

enum sort_by {
    SORT_BY_LONG,
    SORT_BY_STRING,
    SORT_BY_SUM, /* of the struct statistic at table_order.offset */
    SORT_BY_AVERAGE,
    SORT_BY_VARIANCE, /* needs a struct squares right after the statistic */
};

/* The state of one sorted foreach: a binary heap of entries, so that with `limit` only the first few are
 * sorted. */
struct table_order {
    uint32_t by, offset, descending; /* set before table_sort; the offset is from the start of an entry */
    uint32_t shape, count;
    uint32_t entries, capacity; /* a block of the pool, which the next sort uses again */
};
