/* What a kernel handler holds: a slot, a lock, and the values that wait for a function's return.
 *
 * Handlers nest and can be preempted, but never change CPU. So each CPU has a few slots, and a lock names
 * the slot that owns it, which tells a waiter whether the owner is able to go on. BPF only. */
#include "runtime/lib/string_words.h"

enum {
    TRIES_PER_ROUND = 8192 /* MAXTRYLOCK counts rounds; a virtual CPU can stall for a long time */
};

INLINE word slots_of_cpu(word cpu) {
    return CONTROL->slots + cpu * SLOTS_PER_CPU * CONTROL->slot_size;
}

ROUTINE_FUNCTION word slot_claim(word unused) {
    word cpu = bpf_get_smp_processor_id();
    if (cpu < CONTROL->cpu_count) {
        word slot = slots_of_cpu(cpu);
        for (int level = 0; level < SLOTS_PER_CPU; level++, slot += CONTROL->slot_size)
            if (!__sync_lock_test_and_set(&HEAP_ALIGNED(struct slot, slot)->busy, 1))
                return slot;
    }
    count_loss(unused, LOSS_NO_SLOT);
    return 0;
}

ROUTINE_FUNCTION word is_within_handler(word slot) {
    word other = slots_of_cpu(bpf_get_smp_processor_id()), busy = 0;
    for (int level = 0; level < SLOTS_PER_CPU; level++, other += CONTROL->slot_size)
        busy += HEAP(struct slot, other)->busy;
    return busy > HEAP(struct slot, slot)->busy;
}

/* A waiter is its slot's ref, with the lock's above it. */
INLINE volatile word *lock_of(word waiter) {
    return HEAP_ALIGNED(word, waiter >> 32);
}

static long try_step(word index, const word *waiter) {
    (void)index;
    volatile word *lock = lock_of(*waiter);
    /* Reading first leaves the cache line with the owner. */
    return stop_if(!*lock && !__sync_val_compare_and_swap(lock, 0, (uint32_t)*waiter));
}

static long round_step(word index, const word *waiter) {
    (void)index;
    repeat(TRIES_PER_ROUND, try_step, *waiter);
    return stop_if(*lock_of(*waiter) == (uint32_t)*waiter);
}

ROUTINE_FUNCTION word lock_acquire(word slot, word lock_ref) {
    volatile word *lock = HEAP_ALIGNED(word, lock_ref);
    word owner = __sync_val_compare_and_swap(lock, 0, slot);
    if (owner) {
        if (owner - slots_of_cpu(bpf_get_smp_processor_id()) < SLOTS_PER_CPU * CONTROL->slot_size) {
            count_loss(slot, LOSS_LOCK_NESTED);
            return false;
        }
        repeat(at_most(CONTROL->max_trylock, MOST_REPEATS), round_step, slot | lock_ref << 32);
        if (*lock != slot) {
            count_loss(slot, LOSS_LOCK_TIMEOUT);
            return false;
        }
    }
    HEAP(struct slot, slot)->held_lock = lock_ref;
    return true;
}

ROUTINE_FUNCTION word entry_values_save(word slot, word values) {
    if (bpf_map_update_elem(entry_values_map, &HEAP(struct slot, slot)->entry_key, heap_at(values), BPF_ANY))
        count_loss(slot, LOSS_ENTRY_VALUES);
    return 0;
}

ROUTINE_FUNCTION word entry_values_take(word slot, word values, word size) {
    const struct entry_key *key = &HEAP(struct slot, slot)->entry_key;
    const void *saved = bpf_map_lookup_elem(entry_values_map, key);
    if (!saved)
        return false;
    bpf_probe_read_kernel(heap_at(values), at_most(size, HEAP_SLACK), saved);
    bpf_map_delete_elem(entry_values_map, key);
    return true;
}

ROUTINE_FUNCTION word entry_values_copy(word slot, word values, word size) {
    const void *saved = bpf_map_lookup_elem(entry_values_map, &HEAP(struct slot, slot)->entry_key);
    if (saved)
        bpf_probe_read_kernel(heap_at(values), at_most(size, HEAP_SLACK), saved);
    else
        *HEAP(word, values) = ~(word)0;
    return 0;
}
