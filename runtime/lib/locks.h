/* How a hit passes the gate and takes a lock (compiler/abi/locks.h). BPF only. */
#pragma once

#include "runtime/lib/clock.h"
#include "runtime/lib/shards.h"

enum {
    SPINS_PER_TRY = 8192, /* MAXTRYLOCK counts tries; a virtual CPU can stall for a long time */
    /* If the lock changes owner this often during a wait, it is contended; otherwise one owner may just have
     * been held up. */
    HANDOVERS_OF_A_QUEUE = 16,
};

/* Spins until a lock word within the heap differs from `value`, at most SPINS_PER_TRY times. Uses two call
 * frames. */
word spin_on(word slot, word ref, word value);
/* Adds to the CPU time that the slot's handlers have used (overload.c). Uses one call frame. */
word meter_charge(word slot, word tally, word hits, word ns);

/* A timer closes the gate and then advances the epoch. It does not wait for a hit whose slot has the new
 * epoch, so such a hit must find the gate closed. The barrier makes sure that the epoch was read first. */
INLINE bool gate_is_open(void) {
    order_accesses();
    return !*(volatile word *)&CONTROL->gate;
}

/* Tries once to take a lock whose word lies within the heap. */
INLINE bool try_lock(struct hold *hold, word slot, word ref) {
    volatile word *lock = HEAP_ALIGNED(word, ref);
    word seen = *lock;
    if (LOCK_OWNER(seen) || __sync_val_compare_and_swap(lock, seen, slot) != seen)
        return false;
    hold->lock = ref;
    hold->free_value = seen + LOCK_RELEASE;
    return true;
}

/* Tries once to lock a shard. Succeeds if the shard exists, lies within the heap and is free, as it nearly
 * always is. */
INLINE bool try_shard(struct hold *hold, word slot, word group, word index) {
    word page = *HEAP(uint32_t, directory_cell(group, index));
    if (!page || is_far(page))
        return false;
    word shard = *HEAP(uint32_t, page_cell(page, index));
    hold->shard = shard;
    return shard && !is_far(shard) && try_lock(hold, slot, shard);
}

INLINE long give_up(struct slot *slot, enum loss cause) {
    slot->skip_cause = cause;
    return 1;
}

/* A timer that closes the gate does not wait for a hit that is marked EPOCH_AT_GATE. So the hit first removes
 * that mark, and then checks the gate once more. */
INLINE void step_through_gate(struct slot *slot) {
    __sync_lock_test_and_set(&slot->epoch, 0);
    *(volatile word *)&slot->epoch = *(volatile word *)&CONTROL->epoch;
    slot->wait.has_passed_gate = gate_is_open();
}

INLINE long wait_for_owner(word slot_ref, word obstacle, word seen) {
    struct slot *slot = SLOT(slot_ref);
    struct wait *wait = &slot->wait;
    wait->obstacle = obstacle;
    wait->owner = LOCK_OWNER(seen);
    if (wait->owner && SLOT(wait->owner)->cpu == slot->cpu)
        return give_up(slot, LOSS_LOCK_NESTED);
    spin_on(slot_ref, obstacle, seen);
    return wait->spins / SPINS_PER_TRY >= CONTROL->max_trylock ? give_up(slot, LOSS_LOCK_TIMEOUT) : 0;
}

/* One step of waiting, first for the gate and then for the lock. On success it sets wait.is_over, and leaves
 * in slot.result the value to store when the lock is released. */
INLINE long step_to_lock(word slot_ref, bool is_shard) {
    struct slot *slot = SLOT(slot_ref);
    struct wait *wait = &slot->wait;
    word obstacle = HEAP_GATE, seen = *(volatile word *)&CONTROL->gate;
    if (!wait->has_passed_gate && !seen) {
        step_through_gate(slot);
        return 0;
    }
    if (!wait->has_passed_gate) {
        slot->epoch = EPOCH_AT_GATE;
    } else {
        if (is_shard && !wait->lock && !(wait->lock = shard_find(slot_ref, wait->group, wait->index, true)))
            return give_up(slot, LOSS_NO_MEMORY);
        obstacle = wait->lock;
        seen = is_shard ? pool_load64(obstacle) : *HEAP(volatile word, obstacle);
        if (is_shard && LOCK_OWNER(seen) == LOCK_RETIRED)
            return (long)(wait->lock = 0);
        /* A deferred hit may use a lock that its runner holds. */
        if (LOCK_OWNER(seen) ? LOCK_OWNER(seen) == slot->deferral.runner
            : is_shard       ? pool_swap64(obstacle, seen, slot_ref) == seen
                       : __sync_val_compare_and_swap(HEAP_ALIGNED(word, obstacle), seen, slot_ref) == seen) {
            slot->result = seen + LOCK_RELEASE;
            wait->is_over = true;
            return 1;
        }
    }
    return wait_for_owner(slot_ref, obstacle, seen);
}

__attribute__((unused)) static long take_lock_step(word index, const word *slot) {
    (void)index;
    return step_to_lock(*slot, false);
}

__attribute__((unused)) static long take_shard_step(word index, const word *slot) {
    (void)index;
    return step_to_lock(*slot, true);
}

/* Takes the lock that slot.wait names, or sets slot.skip_cause. Uses three call frames beyond its
 * caller's. */
INLINE bool wait_and_take(word slot_ref, struct hold *hold, bool is_shard) {
    struct slot *slot = SLOT(slot_ref);
    struct wait *wait = &slot->wait;
    wait->is_over = wait->spins = wait->handovers = 0;
    slot->skip_cause = LOSS_LOCK_TIMEOUT;
    repeat(MOST_REPEATS, is_shard ? take_shard_step : take_lock_step, slot_ref);
    /* Charges the wait, unless this hit is being timed, in which case its time includes the wait. */
    if (wait->handovers >= HANDOVERS_OF_A_QUEUE && slot->meter.untimed_hits >= 0)
        meter_charge(slot_ref, slot->tally, 1, now_ns() - wait->started_ns);
    if (!wait->has_passed_gate)
        slot->epoch = 0;
    if (!wait->is_over)
        return false;
    hold->lock = wait->lock;
    hold->free_value = slot->result;
    return true;
}

/* Fails if hits were deferred to the slot. */
INLINE void release_shard(word slot, struct hold *hold) {
    word seen;
    if (is_far(hold->lock)) {
        exit_shard(slot, hold);
        seen = pool_swap64(hold->lock, slot, hold->free_value);
    } else {
        seen = __sync_val_compare_and_swap(HEAP_ALIGNED(word, hold->lock), slot, hold->free_value);
    }
    if (seen == slot)
        hold->lock = 0;
}
