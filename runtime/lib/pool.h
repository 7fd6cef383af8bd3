/* Access to the pool (compiler/abi/pool.h). A ref is "far" if it points into a segment and not into the
 * heap. */
#pragma once

#include "compiler/abi/pool.h"
#include "runtime/lib/string_words.h"

#define POOL ((struct pool *)(heap_base + HEAP_POOL))

/* These three allocate zeroed memory, return 0 if there is none, and use one call frame.
 *
 * pool_take takes `size` bytes of the slot's chunk. A multiple of the cache line size is aligned to a
 * line. */
word pool_take(word slot, word size);
/* Gives the slot a new chunk. */
word pool_refill(word slot);
/* Takes more than a chunk holds. The block may span pages, so it is only for arrays of uint32_t. */
word pool_take_block(word size);

#ifdef __bpf__

INLINE bool is_far(word ref) {
    return ref >= POOL_FAR;
}

/* Returns a pointer to `room` bytes at a far ref, rounded down to `alignment`. */
INLINE void *far_at(word ref, word room, word alignment) {
    word page = (ref - POOL_FAR) / POOL_PAGE_BYTES % POOL_MOST_PAGES;
    uint32_t segment = POOL->segments[page];
    uint32_t index = page - POOL->first_pages[segment];
    void *pages = bpf_map_lookup_elem(segments_map, &segment);
    char *start = pages ? bpf_map_lookup_elem(pages, &index) : NULL;
    return start ? start + at_most(ref & (POOL_PAGE_BYTES - alignment), POOL_PAGE_BYTES - room) : NULL;
}

/* These turn any ref into a pointer, which is NULL only for a ref that was never handed out. */
#define POOL_AT(type, ref) ((type *)(is_far(ref) ? far_at(ref, sizeof(type), 1) : heap_at(ref)))
#define POOL_ALIGNED(type, ref) \
    ((type *)(is_far(ref) ? far_at(ref, sizeof(type), sizeof(word)) : heap_at_aligned(ref)))

/* These access any ref, and use one call frame. The verifier checks each of them once, whereas it checks
 * POOL_AT at every use. The swaps are compare-and-swap, and return the old value. */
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

/* These two are defined in runtime/store/growth.c. pool_grow_for adds segments, up to the limit on memory,
 * until the handlers would still have their reserve after `size` more bytes were taken. */
void pool_grow_for(word size);
/* Allocates memory that BPF code cannot reach, or returns 0. */
word pool_take_private(word size);

#endif
