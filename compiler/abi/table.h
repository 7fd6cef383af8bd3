/* A script's array: a chained hash table whose entries are also listed in insertion order.
 *
 * Kernel hash maps have no order, cannot be walked by a loop that pauses, and cost a system call for
 * each access from user space. A table has no lock of its own: its handler holds one. */
#pragma once

#include "compiler/abi/heap.h"

struct table {
    /* The compiler fills these in. */
    uint32_t capacity;
    uint32_t wraps; /* when full, an insertion evicts the oldest entry */
    uint32_t key_count;
    uint32_t string_keys;          /* bit n: key n is a struct string, not a long */
    uint32_t buckets, bucket_mask; /* ref of a power of two of uint32_t: each a chain's first entry */
    uint32_t entries, entry_size;
    uint32_t value_size;           /* the value follows struct table_entry */
    uint32_t cleared_size;         /* how many of its first bytes a new entry needs zeroed */
    uint32_t key_offset[MAX_KEYS]; /* from the start of an entry; there is room for any key passed, and for a
                                      short one */

    /* Zeroes are an empty table. */
    uint32_t count;
    uint32_t oldest, newest;
    uint32_t free_list, touched;
    word insertions;
};

/* Routines return the ref of an entry's value, which is TABLE_VALUE bytes behind the entry's own. */
struct table_entry {
    uint32_t newer, older; /* refs of entries, or 0 */
    uint32_t chain, hash;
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

/* Histogram buckets, one word each, follow it; so does struct squares if the script uses @variance. */
struct statistic {
    int64_t count, sum, min, max;
};

/* The sum of squares, in 128 bits. */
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
    SORT_BY_AVERAGE,  /* of the struct statistic there */
    SORT_BY_VARIANCE, /* likewise, with struct squares right behind it */
};

/* The state of one sorted foreach: a binary heap of entries, so that `limit` pays only for what it takes. */
struct table_order {
    uint32_t by, offset, descending; /* set before table_sort; the offset is from the start of an entry */
    uint32_t count;
    uint32_t entries[]; /* room for the table's capacity */
};
