/* The pool: the memory that arrays grow into.
 *
 * The pool starts as the unused part of the heap. A BPF map cannot grow, so user space extends the pool with
 * further maps, the "segments". When little is left, a handler wakes it through MAP_BELL to add the next one.
 *
 * A ref into a segment is "far". BPF code can reach it only by a map look-up, so generated code works on a
 * copy of a far value in the slot. User space maps each segment at the address that its refs imply, so there
 * a far ref is like any other. Refs are laid out like this:
 *
 *   heap ... | POOL_FAR: segments, in pages ->          <- tables that no BPF code sees | 2^32
 *
 * A slot takes a chunk of the pool at a time, and allocates from the chunk without a lock. Nothing is given
 * back to the pool: each table reuses the entries that were deleted from it. */
#pragma once

#include "compiler/abi/heap.h"

#define REF_SPACE ((word)1 << 32)

enum {
    POOL_FAR = HEAP_MAX_SIZE + (1 << 20), /* after the slack of the largest heap */
    POOL_PAGE_BYTES = 256 * 1024,         /* one value of a segment's map */
    POOL_MOST_PAGES = 16384,
    POOL_MOST_SEGMENTS = 256,
    /* This many bytes at the end of each page hold no entry, so that the verifier can see that a copy of
     * up to this size stays within the page. */
    POOL_PAGE_TAIL = 8192,
    POOL_LARGEST_COPY = 4 * POOL_PAGE_TAIL,
};

/* `start`, `limit`, `bell_position` and `next` are positions, which number the pool's bytes without a gap.
 * From POOL_FAR on, a position is the same as the ref. The heap's part of the pool has the positions just
 * below POOL_FAR. */
struct pool {
    /* The compiler fills these in. */
    word heap_size, start;
    word hit_bytes;   /* what one hit without a loop may need */
    word chunk_bytes; /* a power of two, at most a page; everything is taken in multiples of it */

    /* The session updates these as it adds segments. */
    word limit, bell_position;                /* the end of the pool, and where a handler asks for more */
    uint32_t first_pages[POOL_MOST_SEGMENTS]; /* the number of each segment's first page */
    uint8_t segments[POOL_MOST_PAGES];        /* the segment of each far page */

    _Alignas(64) word next; /* the first free position; it may pass the limit a little */
};
