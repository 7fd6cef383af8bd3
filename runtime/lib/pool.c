/* Hands out the pool's memory, and reaches what lies in its segments (compiler/abi/pool.h). */
#include "runtime/lib/pool.h"

#ifdef __bpf__

ROUTINE_FUNCTION word pool_load32(word ref) {
    const volatile uint32_t *cell = POOL_AT(uint32_t, ref);
    return cell ? *cell : 0;
}

ROUTINE_FUNCTION word pool_store32(word ref, word value) {
    uint32_t *cell = POOL_AT(uint32_t, ref);
    if (cell)
        *cell = value;
    return 0;
}

/* Atomics need an aligned ref, and aligning to a word could move this one. So this finds the word that holds
 * the cell, and then picks the half. */
ROUTINE_FUNCTION word pool_swap32(word ref, word expected, word value) {
    uint32_t *pair = (uint32_t *)POOL_ALIGNED(word, ref);
    word half = ref & sizeof(uint32_t);
    __asm__("" : "+r"(half));
    return pair ? __sync_val_compare_and_swap((uint32_t *)((char *)pair + half), expected, value) : ~expected;
}

ROUTINE_FUNCTION word pool_load64(word ref) {
    const volatile word *cell = POOL_AT(word, ref);
    return cell ? *cell : 0;
}

ROUTINE_FUNCTION word pool_store64(word ref, word value) {
    word *cell = POOL_AT(word, ref);
    if (cell)
        *cell = value;
    return 0;
}

ROUTINE_FUNCTION word pool_swap64(word ref, word expected, word value) {
    word *cell = POOL_ALIGNED(word, ref);
    return cell ? __sync_val_compare_and_swap(cell, expected, value) : ~expected;
}

ROUTINE_FUNCTION word pool_read(word slot, word to, word from, word size) {
    (void)slot;
    bpf_probe_read_kernel(heap_at(to), at_most(size, POOL_LARGEST_COPY), POOL_AT(char, from));
    return 0;
}

/* A read that faults, as one of NULL does, fills its buffer with zeroes. */
ROUTINE_FUNCTION word pool_write(word slot, word to, word from, word size) {
    (void)slot;
    const char *source = from ? heap_at(from) : NULL;
    if (!is_far(to))
        return bpf_probe_read_kernel(heap_at(to), at_most(size, POOL_LARGEST_COPY), source);
#pragma nounroll
    for (word done = 0; done < POOL_LARGEST_COPY && done < size; done += POOL_PAGE_TAIL) {
        void *piece = far_at(to + done, POOL_PAGE_TAIL, 1);
        if (!piece)
            break;
        bpf_probe_read_kernel(piece, at_most(size - done, POOL_PAGE_TAIL), source + done);
    }
    return 0;
}

/* Wakes the thread that grows the pool, with a discarded record. If the ring has no room even for that, the
 * thread is awake already. */
INLINE void ask_for_more(word size) {
    (void)size;
    void *nothing = bpf_ringbuf_reserve(bell_map, sizeof(word), 0);
    if (nothing)
        bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
}

#else

word pool_read(word slot, word to, word from, word size) {
    (void)slot;
    copy_block(to, from, size);
    return 0;
}

word pool_write(word slot, word to, word from, word size) {
    if (from)
        return pool_read(slot, to, from, size);
    __builtin_memset(heap_at(to), 0, size);
    return 0;
}

INLINE void ask_for_more(word size) {
    pool_grow_for(size);
}

#endif

/* Takes `size` bytes and returns their position (struct pool), or 0. The limit is tested first too, so that
 * failed attempts do not advance `next`. */
INLINE word take_position(word size) {
    volatile struct pool *pool = POOL;
    if (pool->next + size > pool->bell_position)
        ask_for_more(size);
    if (pool->next + size > pool->limit)
        return 0;
    word position = __sync_fetch_and_add(&pool->next, size);
    bool fits = position + size <= pool->limit;
    order_accesses(); /* a segment is listed before the limit is raised over it */
    return fits ? position : 0;
}

INLINE word ref_of_position(word position) {
    return position < POOL_FAR ? position - (POOL_FAR - POOL->heap_size) : position;
}

ROUTINE_FUNCTION word pool_take_block(word size) {
    size = (size + POOL->chunk_bytes - 1) & -POOL->chunk_bytes;
    word position = take_position(size);
    if (position && position < POOL_FAR && position + size > POOL_FAR)
        position = take_position(size);
    return position ? ref_of_position(position) : 0;
}

INLINE bool refill(struct slot *slot) {
    word size = POOL->chunk_bytes, position = take_position(size);
    if (!position)
        return false;
    slot->room = ref_of_position(position);
    slot->room_end = slot->room + size - ((position + size) % POOL_PAGE_BYTES ? 0 : POOL_PAGE_TAIL);
    return true;
}

ROUTINE_FUNCTION word pool_refill(word slot) {
    return refill(SLOT(slot));
}

/* If the slot cannot get enough room for the next hit, it stops being its CPU's `first_try`. Hits then go
 * through slot_claim_with_room, which skips them until there is memory, so that none runs out half way. */
ROUTINE_FUNCTION word pool_take(word slot_ref, word size) {
    struct slot *slot = SLOT(slot_ref);
    if (slot->room + size + POOL->hit_bytes > slot->room_end && !refill(slot)) {
        HEAP(struct cpu_slots, CONTROL->cpu_slots + slot->cpu * sizeof(struct cpu_slots))->first_try =
            HEAP_NO_SLOT;
        if (slot->room + size > slot->room_end)
            return 0;
    }
    if (size % 64 == 0)
        return slot->room_end -= size;
    slot->room += size;
    return slot->room - size;
}
