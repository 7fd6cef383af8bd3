/* Finds a slot for a handler (compiler/abi/heap.h). BPF only.
 *
 * Generated code tries the CPU's home slot itself, and comes here if that is taken or not yet ready. A CPU
 * gets its home slot at its first hit, so only the CPUs that run handlers need memory, and not all possible
 * CPUs. */
#include "compiler/abi/tally.h"
#include "runtime/lib/pool.h"

/* Global only so that the verifier checks it once. */
word find_free_slot(word cpu);

INLINE struct cpu_slots *slots_of_cpu(word cpu) {
    return HEAP_ALIGNED(struct cpu_slots,
                        CONTROL->cpu_slots + (cpu & CONTROL->cpu_mask) * sizeof(struct cpu_slots));
}

INLINE word slot_numbered(word number) {
    return CONTROL->slots + number * CONTROL->slot_size;
}

INLINE word first_spare_of(word cpu) {
    return slot_numbered(CONTROL->home_count + cpu % CONTROL->home_count);
}

INLINE bool try_slot(word ref) {
    struct slot *slot = SLOT(ref);
    return !*(volatile word *)&slot->busy && !__sync_lock_test_and_set(&slot->busy, 1);
}

/* One extra step after the window also stops the loop, so that the number of steps tells success from
 * failure. */
static long try_spare_step(word index, const word *first) {
    return stop_if(index == SPARE_WINDOW || try_slot(*first + index * CONTROL->slot_size));
}

ROUTINE_FUNCTION word find_free_slot(word cpu) {
    struct control *control = CONTROL;
    struct cpu_slots *own = slots_of_cpu(cpu);
    if (!own->home && control->homes_given < control->home_count) {
        word number = __sync_fetch_and_add(&control->homes_given, 1);
        if (number < control->home_count)
            __sync_val_compare_and_swap(&own->home, 0, slot_numbered(number));
    }
    word home = *(volatile uint32_t *)&own->home;
    if (home && try_slot(home))
        return home;
    word first = first_spare_of(cpu), index = repeat(SPARE_WINDOW + 1, try_spare_step, first) - 1;
    return index < SPARE_WINDOW ? first + index * control->slot_size : 0;
}

INLINE word skip(word tally, enum loss cause) {
    if (tally) {
        count_loss(0, cause);
        __sync_fetch_and_add(&HEAP_ALIGNED(struct tally, tally)->skipped, 1);
    }
    return 0;
}

INLINE word claim(word tally, bool needs_room) {
    word cpu = bpf_get_smp_processor_id(), ref = find_free_slot(cpu);
    if (!ref)
        return skip(tally, LOSS_NO_SLOT);
    struct slot *slot = SLOT(ref);
    slot->cpu = cpu;
    if (needs_room && slot->room + POOL->hit_bytes > slot->room_end && !pool_refill(ref)) {
        store_release(&slot->busy, 0);
        return skip(tally, LOSS_NO_MEMORY);
    }
    struct cpu_slots *own = slots_of_cpu(cpu);
    if (ref == own->home)
        own->first_try = ref;
    return ref;
}

ROUTINE_FUNCTION word slot_claim(word tally) {
    return claim(tally, false);
}

ROUTINE_FUNCTION word slot_claim_with_room(word tally) {
    return claim(tally, true);
}

ROUTINE_FUNCTION word is_within_handler(word slot) {
    word cpu = bpf_get_smp_processor_id(), home = slots_of_cpu(cpu)->home;
    if (home && home != slot && SLOT(home)->busy)
        return true;
    word other = first_spare_of(cpu);
    for (int index = 0; index < SPARE_WINDOW; index++, other += CONTROL->slot_size)
        if (other != slot && SLOT(other)->busy && SLOT(other)->cpu == cpu)
            return true;
    return false;
}
