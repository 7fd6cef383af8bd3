#include "runtime/store/store.h"

#include "runtime/kernel/clock.h"
#include "runtime/lib/lib.h"
#include "runtime/store/deltas.h"
#include "runtime/store/sweep.h"

enum {
    /* A hit takes about a microsecond, and a sleep a hundred, so a wait starts by spinning. */
    LOOKS_BEFORE_SLEEP = 1000,
    PAUSE_NS = 100 * 1000,
};

static word slot_numbered(word number) {
    return CONTROL->slots + number * CONTROL->slot_size;
}

/* A handler claims its slot before it reads the state and the epoch, so one that is not seen here will see
 * their new values. */
static bool await_slot(word ref, bool may_be_newer, int64_t deadline_ns) {
    const struct slot *slot = SLOT(ref);
    for (unsigned looks = 0; __atomic_load_n(&slot->busy, __ATOMIC_SEQ_CST); looks++) {
        if (may_be_newer && __atomic_load_n(&slot->epoch, __ATOMIC_SEQ_CST) == CONTROL->epoch)
            break;
        if (looks < LOOKS_BEFORE_SLEEP)
            continue;
        if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return false;
        sleep_ns(PAUSE_NS);
    }
    return true;
}

static bool await_earlier_epochs(int64_t deadline_ns) {
    for (word number = 0; number < CONTROL->slot_count; number++)
        if (!await_slot(slot_numbered(number), true, deadline_ns))
            return false;
    return true;
}

static void advance_epoch(word half_size) {
    __atomic_store_n(&CONTROL->epoch, (CONTROL->epoch + EPOCH_STEP) ^ half_size, __ATOMIC_SEQ_CST);
}

bool await_running_handlers(int64_t deadline_ns) {
    advance_epoch(0);
    return await_earlier_epochs(deadline_ns);
}

static bool collect_idle_half(struct store *store, int64_t deadline_ns) {
    if (store->half == EPOCH_HALF(CONTROL->epoch))
        return true;
    if (!await_earlier_epochs(deadline_ns))
        return false;
    struct arena scratch = {0};
    slot_list slots = {0};
    for (word number = 0; number < CONTROL->slot_count; number++)
        vector_push(&scratch, &slots, slot_numbered(number));
    store->before_merge(store->data);
    deltas_collect(store->program, slots, store->half);
    store->half = EPOCH_HALF(CONTROL->epoch);
    arena_free(&scratch);
    return true;
}

bool store_collect(struct store *store, bool swaps, int64_t deadline_ns) {
    if (!collect_idle_half(store, deadline_ns))
        return false;
    if (swaps && store->program->delta_half_size)
        advance_epoch(store->program->delta_half_size);
    return collect_idle_half(store, deadline_ns);
}

/* A handler may have found a shard just before it was retired, so retired shards are reused only if all
 * running handlers end in time. */
void store_sweep(struct store *store, int64_t deadline_ns) {
    vector_each (group, &store->program->thread_groups) {
        struct retired_shards retired = retire_idle_shards(*group);
        if (retired.first && await_running_handlers(deadline_ns))
            offer_shards(*group, retired);
    }
}

bool store_finish(struct store *store, int64_t deadline_ns) {
    struct arena scratch = {0};
    slot_list slots = {0};
    for (word number = 0; number < CONTROL->slot_count; number++)
        if (await_slot(slot_numbered(number), false, deadline_ns))
            vector_push(&scratch, &slots, slot_numbered(number));
    bool is_whole = slots.count == CONTROL->slot_count;
    store->before_merge(store->data);
    word half = EPOCH_HALF(CONTROL->epoch);
    deltas_collect(store->program, slots, half ^ store->program->delta_half_size);
    deltas_collect(store->program, slots, half);
    store->half = half;
    arena_free(&scratch);
    return is_whole;
}
