/* The locks that make handlers atomic.
 *
 * Globals that a handler uses together form a group with one lock. So a kernel handler holds at most one
 * lock, from its first use of a locked global to its end.
 *
 * If each hit uses the arrays of a group with only one key, as in start[tid()], the group is split into
 * "shards": one for each thread, or for each of many hashes of the key. A shard has its own lock, and a small
 * table for each array of the group.
 *
 * A timer that uses locked globals takes none of these locks. It closes the "gate", which every handler must
 * pass before it takes a lock, and waits for the handlers that have already passed.
 *
 * A hit cannot wait for a handler that it has interrupted, so it is "deferred". It adds its slot to a list on
 * the lock, and the interrupted handler runs the rest of the hit before it unlocks. */
#pragma once

#include "compiler/abi/table.h"

/* The lower half of a lock word is the ref of the owner's slot, and the upper half that of the newest
 * deferred hit. While the lock is free, the lower half is 0 and the upper half counts its releases. */
#define LOCK_OWNER(value) ((uint32_t)(value))
#define LOCK_DEFERRED(value) ((value) >> 32)
#define LOCK_RELEASE ((word)1 << 32)

enum {
    LOCK_RETIRED = 1, /* as the owner: the session has reclaimed the shard */
    SHARDS_PER_PAGE = 1024,
    SHARD_PAGE_BYTES = SHARDS_PER_PAGE * sizeof(uint32_t),
    SHARD_ALIGNMENT = 64, /* a cache line */
};

/* The start of a shard, which its tables follow. Shards are allocated from the pool on demand. */
struct shard {
    word lock;
    uint32_t index;
    uint32_t next, next_spare; /* refs of shards */
    uint32_t idle_releases;    /* 1 + the count of releases when the session last looked, or 0 */
};

struct shard_group {
    uint32_t directory; /* ref of an array of refs of pages; a page has the refs of SHARDS_PER_PAGE shards */
    uint32_t shard_size;
    word newest; /* the head of the list of all the group's shards */
    word spares; /* the head of the list of reclaimed shards; the upper half counts changes to the list */
};

/* The values of @entry are kept in the calling thread's shard, in a table with these keys. The idle task uses
 * a shard of its CPU instead, and so does a hit that interrupts the owner of the thread's shard. The indexes
 * of the CPUs' shards follow those of the threads. */
enum entry_key {
    ENTRY_KEY_TASK,
    ENTRY_KEY_SITE, /* with the handler's number in the upper half */
    ENTRY_KEY_FRAME,
    ENTRY_KEY_COUNT,
};

enum {
    ENTRY_SHARDS_PER_CPU = 4,
    /* A call that may return in another thread of its process uses the shard whose index is this plus the
     * process id. Its ENTRY_KEY_TASK is 0. */
    ENTRY_OF_PROCESS = PID_LIMIT,
};
