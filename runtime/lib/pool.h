/* How routines get at the pool (compiler/abi/pool.h), whose refs may be far. */
#pragma once

#include "compiler/abi/pool.h"
#include "runtime/lib/string_words.h"

#define POOL ((struct pool *)(heap_base + HEAP_POOL))

/* All of these take one frame, and give 0 if there is no memory. New memory is zeroes.
 * `size` bytes of the slot's chunk, on a cache line if that is a multiple of one. */
word pool_take(word slot, word size);
/* Gives the slot a new chunk. */
word pool_refill(word slot);
/* For more than a chunk holds. It may span pages, so it is only for arrays of uint32_t. */
word pool_take_block(word size);

#ifdef __bpf__

INLINE bool is_far(word ref) {
    return ref >= POOL_FAR;
}

/* `room` bytes at an offset with those low bits clear. */
INLINE void *far_at(word ref, word room, word alignment) {
    word page = (ref - POOL_FAR) / POOL_PAGE_BYTES % POOL_MOST_PAGES;
    uint32_t segment = POOL->segments[page];
    uint32_t index = page - POOL->first_pages[segment];
    void *pages = bpf_map_lookup_elem(segments_map, &segment);
    char *start = pages ? bpf_map_lookup_elem(pages, &index) : NULL;
    return start ? start + at_most(ref & (POOL_PAGE_BYTES - alignment), POOL_PAGE_BYTES - room) : NULL;
}

/* NULL only for a ref that was never handed out. */
#define POOL_AT(type, ref) ((type *)(is_far(ref) ? far_at(ref, sizeof(type), 1) : heap_at(ref)))
#define POOL_ALIGNED(type, ref) \
    ((type *)(is_far(ref) ? far_at(ref, sizeof(type), sizeof(word)) : heap_at_aligned(ref)))

/* The verifier checks these once, and POOL_AT at each use. They take one frame. The swaps compare first, and
 * return what was there. */
word pool_load32(word ref);
word pool_store32(word ref, word value);
word pool_swap32(word ref, word expected, word value);
word pool_load64(word ref);
word pool_store64(word ref, word value);
word pool_swap64(word ref, word expected, word value);

#else

INLINE bool is_far(word ref) {
    (void)ref;
    return false;
}

#define POOL_AT HEAP
#define POOL_ALIGNED HEAP

INLINE word pool_load32(word ref) {
    return *HEAP(volatile uint32_t, ref);
}

INLINE word pool_store32(word ref, word value) {
    return *HEAP(uint32_t, ref) = value;
}

INLINE word pool_swap32(word ref, word expected, word value) {
    return __sync_val_compare_and_swap(HEAP(uint32_t, ref), expected, value);
}

INLINE word pool_load64(word ref) {
    return *HEAP(word, ref);
}

INLINE word pool_store64(word ref, word value) {
    return *HEAP(word, ref) = value;
}

/* runtime/store/growth.c has these. The first adds segments until `size` more bytes leave the handlers their
 * reserve, as far as it may. */
void pool_grow_for(word size);
/* Memory that BPF code cannot reach, or 0. */
word pool_take_private(word size);

#endif
