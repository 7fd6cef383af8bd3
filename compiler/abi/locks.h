/* What makes handlers atomic.
 *
 * A kernel handler holds at most one lock, from its first use of a locked global to its end. That is the lock
 * of all the globals that it uses, or, where every handler keeps to one key, the lock of that key's shard. A
 * shard has a small table for each array of its group, and there is one for each thread or for each of many
 * hashes of the key.
 *
 * A timer that wants such globals takes none of those locks. It closes the gate, which handlers pass on their
 * way to any lock, and waits for those that are through.
 *
 * A hit cannot wait for a handler that it has interrupted. It leaves its slot in a list on the lock, and that
 * handler runs the rest of it before it lets go. */
#pragma once

#include "compiler/abi/table.h"

/* A lock word has the slot that holds it, and above that the newest hit that was deferred to it. While it is
 * free, the upper half counts its releases. */
#define LOCK_OWNER(value) ((uint32_t)(value))
#define LOCK_DEFERRED(value) ((value) >> 32)
#define LOCK_RELEASE ((word)1 << 32)

enum {
    LOCK_RETIRED = 1, /* the owner of a shard that is no longer its index's */
    SHARDS_PER_PAGE = 1024,
    SHARD_PAGE_BYTES = SHARDS_PER_PAGE * sizeof(uint32_t),
    SHARD_ALIGNMENT = 64, /* a cache line */
};

/* The tables follow. Shards are made on demand, from the pool. */
struct shard {
    word lock;
    uint32_t index;
    uint32_t next, next_spare; /* refs of shards */
    uint32_t idle_releases;    /* for the session: one more than the lock's count when it last looked */
};

struct shard_group {
    uint32_t directory; /* ref of the refs of pages, each with the refs of SHARDS_PER_PAGE shards */
    uint32_t shard_size;
    word newest; /* the list of all its shards */
    word spares; /* the list of those that the session has retired, below a count of changes to it */
};

/* What @entry keeps lies in a shard of the calling thread, in a table with these keys. The idle task, and a
 * hit that interrupts the shard's owner, use shards of their CPU, whose indexes follow those of the threads.
 */
enum entry_key {
    ENTRY_KEY_TASK,
    ENTRY_KEY_SITE, /* with the handler above it */
    ENTRY_KEY_FRAME,
    ENTRY_KEY_COUNT,
};

enum {
    ENTRY_SHARDS_PER_CPU = 4,
    /* Added to the id of a process, for a call that may return in another of its threads. Its task is 0. */
    ENTRY_OF_PROCESS = PID_LIMIT,
};
