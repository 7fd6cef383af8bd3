/* Deferred hits: those that interrupted the owner of the lock that they need (compiler/abi/locks.h). BPF
 * only.
 *
 * Such a hit cannot wait, so it returns, but keeps its slot with all that it needs of its context
 * (compiler/ir/deferral.c). The lock's owner, called the runner, runs the rest of each deferred hit, oldest
 * first. Only then does it release the lock, so no later hit overtakes them. */
#include "runtime/lib/locks.h"

enum {
    /* The limit for one runner. A deferred hit may itself cause the next, if the script probes a helper that
     * the handler calls. */
    MOST_DEFERRED_HITS = 256,
    MOST_SWAP_TRIES = 4, /* only an NMI can change the lock word between the read and the swap */
    /* Enough to skip every hit that can be waiting. */
    STEPS_TO_FINISH = 4096,
};

/* Global only so that the verifier checks them once. */
word skip_deferred(word slot);
word collect_deferred(word runner, word slot, word keeps_lock);

ROUTINE_FUNCTION word skip_deferred(word slot_ref) {
    struct slot *slot = SLOT(slot_ref);
    slot->record_length = slot->record_parts = 0;
    slot->state = MACHINE_SKIPPED;
    return tally_skipped(slot_ref, slot->tally);
}

INLINE void free_slot(volatile struct slot *slot) {
    slot->deferral.runner = slot->epoch = 0;
    store_release(&slot->busy, 0);
}

ROUTINE_FUNCTION word hit_defer(word slot_ref) {
    struct slot *slot = SLOT(slot_ref);
    slot->deferral.task = bpf_get_current_task();
    if (!slot->wait.has_passed_gate)
        slot->epoch = EPOCH_AT_GATE;
    for (int try = 0; try < MOST_SWAP_TRIES; try++) {
        word seen = pool_load64(slot->wait.obstacle);
        if (LOCK_OWNER(seen) != slot->wait.owner)
            break;
        slot->deferral.next = LOCK_DEFERRED(seen);
        if (pool_swap64(slot->wait.obstacle, seen, LOCK_OWNER(seen) | slot_ref << 32) == seen)
            return 0;
    }
    skip_deferred(slot_ref);
    free_slot(slot);
    return 0;
}

/* Moves one hit to the runner's queue. The lock's list starts with the newest hit, so the queue ends up with
 * the oldest first. */
static long enqueue_step(word index, const word *runner) {
    (void)index;
    struct slot *slot = SLOT(*runner);
    word ref = slot->result;
    if (!ref)
        return 1;
    struct deferral *hit = &SLOT(ref)->deferral;
    slot->result = hit->next;
    hit->next = slot->deferral.queue;
    slot->deferral.queue = ref;
    return 0;
}

/* Moves the hits that were deferred to `slot` into the runner's queue, and releases the slot's lock. With
 * `keeps_lock`, the lock stays held if there were any such hits. If a new hit arrives during the attempt,
 * nothing changes, and the caller tries again. */
ROUTINE_FUNCTION word collect_deferred(word runner, word slot, word keeps_lock) {
    struct hold *hold = &SLOT(slot)->globals;
    exit_shard(slot, hold);
    word seen = pool_load64(hold->lock);
    bool is_kept = keeps_lock && LOCK_DEFERRED(seen);
    if (LOCK_OWNER(seen) != slot) /* the lock belongs to the runner */
        return hold->lock = 0;
    if (pool_swap64(hold->lock, seen, is_kept ? slot : hold->free_value) != seen)
        return 0;
    if (!is_kept)
        hold->lock = 0;
    SLOT(runner)->result = LOCK_DEFERRED(seen);
    repeat(MOST_REPEATS, enqueue_step, runner);
    return 0;
}

/* Prepares a deferred hit to continue. A hit of another task, which has preempted the owner, is skipped: it
 * would now read the wrong task's memory and a much later time. */
INLINE void resume(word runner, word ref, bool may_run) {
    struct slot *slot = SLOT(ref);
    slot->deferral.runner = runner;
    slot->state = slot->deferral.state;
    if (!slot->wait.has_passed_gate)
        __sync_lock_test_and_set(&slot->epoch, CONTROL->epoch);
    slot->wait.has_passed_gate = true;
    if (!may_run || slot->deferral.task != bpf_get_current_task() ||
        !wait_and_take(ref, &slot->globals, true))
        skip_deferred(ref);
    else
        enter_shard(ref, &slot->globals, slot->wait.group, slot->globals.lock,
                    ref + CONTROL->shard_copy_offset);
}

ROUTINE_FUNCTION word deferred_next(word runner, word steps) {
    struct slot *slot = SLOT(runner);
    struct deferral *own = &slot->deferral;
    bool has_steps = steps < MOST_REPEATS - STEPS_TO_FINISH;
    word current = own->current;
    if (current) {
        struct slot *hit = SLOT(current);
        if (hit->state >= MACHINE_FIRST_STATE && has_steps)
            return current;
        if (hit->state >= MACHINE_FIRST_STATE) {
            CONTROL->has_endless_hit = true;
            CONTROL->state = STATE_FAILED;
            hit->state = MACHINE_DONE;
        }
        if (hit->globals.lock) {
            collect_deferred(runner, current, false);
        } else {
            free_slot(hit);
            own->current = 0;
        }
    } else if (own->queue) {
        own->current = own->queue;
        own->queue = SLOT(own->current)->deferral.next;
        resume(runner, own->current, has_steps && own->count++ < MOST_DEFERRED_HITS);
    } else if (slot->globals.lock) {
        collect_deferred(runner, runner, true);
    } else {
        return own->count = 0;
    }
    /* The runner has no step of its own to take. */
    slot->state = MACHINE_DONE;
    return runner;
}
