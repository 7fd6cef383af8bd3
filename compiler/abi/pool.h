/* The pool: the memory that arrays grow into.
 *
 * It starts as what is left of the heap. A BPF map cannot grow, so user space then adds further maps, the
 * segments, and keeps ahead of the handlers, which ring a bell when little is left. A ref into a segment is
 * "far". BPF code must look up its page, so generated code works on a copy of a far value in the slot. User
 * space maps each segment where its refs point, and sees no difference.
 *
 *   heap ... | POOL_FAR: segments, in pages ->          <- tables that no BPF code sees | 2^32
 *
 * A slot takes a chunk at a time, and hands that out without a lock. Nothing is given back to the pool: each
 * table uses the entries again that were removed from it. */
#pragma once

#include "compiler/abi/heap.h"

#define REF_SPACE ((word)1 << 32)

enum {
    POOL_FAR = HEAP_MAX_SIZE + (1 << 20), /* behind the slack of the largest heap */
    POOL_PAGE_BYTES = 256 * 1024,         /* one value of a segment's map */
    POOL_MOST_PAGES = 16384,
    POOL_MOST_SEGMENTS = 256,
    /* No entry lies in the end of a page, which shows the verifier that a copy of this size stays within it.
     */
    POOL_PAGE_TAIL = 8192,
    POOL_LARGEST_COPY = 4 * POOL_PAGE_TAIL,
};

/* A position counts through the pool without a gap. It is the ref itself from POOL_FAR on, and the heap's
 * part of the pool ends just below that. */
struct pool {
    /* The compiler fills these in. */
    word heap_size, start;
    word hit_bytes;   /* what one hit without a loop may need */
    word chunk_bytes; /* a power of two, at most a page; everything is taken in multiples of it */

    /* The session moves these on. */
    word limit, bell_position;
    uint32_t first_pages[POOL_MOST_SEGMENTS];
    uint8_t segments[POOL_MOST_PAGES]; /* by the number of a far page */

    _Alignas(64) word next; /* may pass the limit a little */
};
