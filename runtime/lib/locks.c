/* Takes and releases the locks of a script's globals (compiler/abi/locks.h). BPF only.
 *
 * Handlers nest and can be preempted, but never change CPU. A lock word holds the ref of its owner's slot, so
 * a waiter can tell whether the owner is on the same CPU and therefore cannot run. */
#include "runtime/lib/locks.h"

enum {
    /* A timer that closes the gate waits for running handlers. One of those may have been interrupted by a
     * hit that waits at the gate, which is a deadlock. So the timer gives up after this many spins, and the
     * session runs it again. */
    MOST_GATE_SPINS = 1 << 17
};

/* Spins with plain reads, which leave the cache line with the owner. */
static long spin_step(word index, const word *slot) {
    (void)index;
    const struct slot *own = SLOT(*slot);
    return stop_if(*HEAP_ALIGNED(volatile word, own->wait.obstacle) != own->result);
}

/* For a lock in a segment this returns at once, and the caller's loop does the spinning. */
ROUTINE_FUNCTION word spin_on(word slot_ref, word ref, word value) {
    struct slot *slot = SLOT(slot_ref);
    struct wait *wait = &slot->wait;
    if (!wait->spins)
        wait->started_ns = now_ns();
    slot->result = value;
    word spins = is_far(ref) ? 1 : repeat(SPINS_PER_TRY, spin_step, slot_ref);
    wait->spins += spins;
    wait->handovers += !is_far(ref) && spins < SPINS_PER_TRY;
    return 0;
}

INLINE void aim_at(struct slot *slot, word lock, word group, word index, word tally) {
    slot->wait.lock = lock;
    slot->wait.group = group;
    slot->wait.index = index;
    slot->wait.has_passed_gate = false;
    slot->tally = tally;
}

ROUTINE_FUNCTION word lock_acquire(word slot_ref, word lock, word tally) {
    struct slot *slot = SLOT(slot_ref);
    if (gate_is_open() && try_lock(&slot->globals, slot_ref, lock))
        return true;
    aim_at(slot, lock, 0, 0, tally);
    return wait_and_take(slot_ref, &slot->globals, false);
}

ROUTINE_FUNCTION word gate_pass(word slot_ref, word tally) {
    struct slot *slot = SLOT(slot_ref);
    word lock = slot_ref + offsetof(struct slot, own_lock);
    if (gate_is_open() && try_lock(&slot->globals, slot_ref, lock))
        return true;
    aim_at(slot, lock, 0, 0, tally);
    return wait_and_take(slot_ref, &slot->globals, false);
}

ROUTINE_FUNCTION word shard_claim(word slot_ref, word group, word index, word tally) {
    struct slot *slot = SLOT(slot_ref);
    if (gate_is_open() && try_shard(&slot->globals, slot_ref, group, index))
        return true;
    aim_at(slot, 0, group, index, tally);
    if (!wait_and_take(slot_ref, &slot->globals, true))
        return false;
    enter_shard(slot_ref, &slot->globals, slot->wait.group, slot->globals.lock,
                slot_ref + CONTROL->shard_copy_offset);
    return true;
}

/* Advances wait.index past a slot that is idle, that waits at the gate, or whose hit will find the gate
 * closed. */
static long pass_slot_step(word index, const word *slot) {
    (void)index;
    struct slot *own = SLOT(*slot);
    word ref = CONTROL->slots + own->wait.index * CONTROL->slot_size;
    const volatile struct slot *other = SLOT(ref);
    own->wait.index += ref == *slot || !other->busy || other->epoch >= CONTROL->epoch;
    return stop_if(own->wait.index >= CONTROL->slot_count);
}

/* Only the session's one thread changes the gate's owner and the epoch. */
ROUTINE_FUNCTION word gate_close(word slot_ref, word half_size) {
    struct slot *slot = SLOT(slot_ref);
    struct control *control = CONTROL;
    __sync_lock_test_and_set(&control->gate, slot_ref);
    __sync_lock_test_and_set(&control->epoch, (control->epoch + EPOCH_STEP) ^ half_size);
    slot->globals.lock = HEAP_GATE;
    slot->globals.free_value = 0;
    slot->wait.index = 0;
    repeat(at_most(control->slot_count + MOST_GATE_SPINS, MOST_REPEATS), pass_slot_step, slot_ref);
    order_accesses(); /* read what the hits wrote only after seeing that they have ended */
    return slot->wait.index >= control->slot_count;
}

ROUTINE_FUNCTION word globals_release(word slot) {
    struct hold *hold = &SLOT(slot)->globals;
    if (__sync_val_compare_and_swap(HEAP_ALIGNED(word, hold->lock), slot, hold->free_value) == slot)
        hold->lock = 0;
    return 0;
}

ROUTINE_FUNCTION word shard_release(word slot) {
    release_shard(slot, &SLOT(slot)->globals);
    return 0;
}
