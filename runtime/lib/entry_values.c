/* Keeps @entry values from a function's call until its return, in a shard of the calling thread
 * (compiler/abi/locks.h). BPF only.
 *
 * A call made in an interrupt may find its thread's shard held by the handler that it interrupted. It then
 * uses a shard of its CPU instead. The return comes within the same interrupt, so it makes the same choice.
 * That reasoning fails for a call that has preempted another thread of its process, so such a call is counted
 * as lost. */
#include "runtime/lib/locks.h"
#include "runtime/lib/table.h"

_Static_assert(sizeof(((struct slot *)0)->entry_shard_copy) >= sizeof(struct shard) + TABLE_SIZE(1),
               "a slot has room for a copy of the shard");

INLINE word shard_of_cpu(const struct slot *slot) {
    return PID_LIMIT + slot->cpu * ENTRY_SHARDS_PER_CPU;
}

static long take_own_shard_step(word index, const word *slot_ref) {
    (void)index;
    struct slot *slot = SLOT(*slot_ref);
    struct wait *wait = &slot->wait;
    if (!step_to_lock(*slot_ref, true))
        return 0;
    if (wait->is_over || slot->skip_cause != LOSS_LOCK_NESTED || !slot->keys[ENTRY_KEY_TASK])
        return 1;
    wait->lock = 0;
    wait->index = wait->index < PID_LIMIT ? shard_of_cpu(slot) + 1 : wait->index + 1;
    return stop_if(wait->index % ENTRY_SHARDS_PER_CPU == 0);
}

/* Locks the shard and returns its table, or returns 0 after counting the loss. */
INLINE word open_table(word slot_ref, word shape, word thread) {
    struct slot *slot = SLOT(slot_ref);
    struct hold *hold = &slot->entry_values;
    word group = SHAPE(shape)->group, index = thread ? thread % PID_LIMIT : shard_of_cpu(slot);
    if (!try_shard(hold, slot_ref, group, index)) {
        struct wait *wait = &slot->wait;
        wait->lock = wait->is_over = wait->spins = 0;
        wait->group = group;
        wait->index = index;
        wait->has_passed_gate = true;
        repeat(MOST_REPEATS, take_own_shard_step, slot_ref);
        if (!wait->is_over)
            return count_loss(slot_ref, LOSS_ENTRY_VALUES), 0;
        hold->lock = wait->lock;
        hold->free_value = slot->result;
        enter_shard(slot_ref, hold, wait->group, hold->lock,
                    slot_ref + offsetof(struct slot, entry_shard_copy));
    }
    return hold->shard + sizeof(struct shard);
}

/* Global only so that the verifier checks it once. */
word entry_values_close(word slot);

ROUTINE_FUNCTION word entry_values_close(word slot) {
    release_shard(slot, &SLOT(slot)->entry_values);
    return 0;
}

/* The table's values are as large as the largest set of @entry values, so a smaller set is saved together
 * with the bytes after it. */
ROUTINE_FUNCTION word entry_values_save(word slot, word thread, word values) {
    word shape = CONTROL->entry_values_shape;
    word table = open_table(slot, shape, thread);
    if (!table)
        return 0;
    word saved = table_insert_longs(slot, shape, table);
    if (saved)
        pool_write(slot, saved, values, SHAPE(shape)->value_size);
    else
        count_loss(slot, LOSS_ENTRY_VALUES);
    return entry_values_close(slot);
}

ROUTINE_FUNCTION word entry_values_take(word slot, word thread, word values, word size, word keeps) {
    word shape = CONTROL->entry_values_shape;
    word table = open_table(slot, shape, thread);
    if (!table)
        return false;
    word saved = table_find_longs(slot, shape, table);
    if (saved)
        pool_read(slot, values, saved, size);
    if (saved && !keeps)
        table_remove(slot, shape, table, saved);
    entry_values_close(slot);
    return saved != 0;
}

/* Handovers share the table with calls. Their keys have a negative site, which the key of a call never
 * has. */
INLINE word open_handovers(word slot_ref, word part, word frame) {
    struct slot *slot = SLOT(slot_ref);
    slot->keys[ENTRY_KEY_TASK] = bpf_get_current_task();
    slot->keys[ENTRY_KEY_SITE] = -part;
    slot->keys[ENTRY_KEY_FRAME] = frame;
    return open_table(slot_ref, CONTROL->entry_values_shape, bpf_get_current_pid_tgid() & (PID_LIMIT - 1));
}

ROUTINE_FUNCTION word handover_note(word slot, word part, word frame) {
    word table = open_handovers(slot, part, frame);
    if (!table)
        return 0;
    if (!table_insert_longs(slot, CONTROL->entry_values_shape, table))
        count_loss(slot, LOSS_ENTRY_VALUES);
    return entry_values_close(slot);
}

ROUTINE_FUNCTION word handover_take(word slot, word part, word frame) {
    word shape = CONTROL->entry_values_shape;
    word table = open_handovers(slot, part, frame);
    if (!table)
        return false;
    word note = table_find_longs(slot, shape, table);
    if (note)
        table_remove(slot, shape, table, note);
    entry_values_close(slot);
    return note != 0;
}

/* Walks the entries from slot.result on, and stops at one that belongs to the task in slot.keys or to its
 * process. `pair` holds the slot's ref in its low half, and the offset of the task key within an entry in its
 * high half. */
static long find_task_step(word index, const word *pair) {
    (void)index;
    struct slot *slot = SLOT(*pair);
    word task = slot->result ? pool_load64(slot->result + (*pair >> 32)) : 0;
    if (!task || task == slot->keys[ENTRY_KEY_TASK])
        return 1;
    slot->result = pool_load32(ENTRY_FIELD(slot->result, newer));
    return 0;
}

/* Removes one entry of `task`, and returns whether there was one. The thread id alone is not enough, as
 * another task may have it by now. */
ROUTINE_FUNCTION word entry_values_drop(word slot_ref, word thread, word task) {
    word shape = CONTROL->entry_values_shape;
    SLOT(slot_ref)->keys[ENTRY_KEY_TASK] = task;
    word table = shard_find(slot_ref, SHAPE(shape)->group, thread % PID_LIMIT, false)
                     ? open_table(slot_ref, shape, thread)
                     : 0;
    if (!table)
        return false;
    struct slot *slot = SLOT(slot_ref);
    slot->result = TABLE(table)->oldest;
    repeat(MOST_REPEATS, find_task_step, slot_ref | (word)SHAPE(shape)->key_offset[ENTRY_KEY_TASK] << 32);
    word entry = slot->result;
    if (entry)
        table_remove(slot_ref, shape, table, entry + TABLE_VALUE);
    entry_values_close(slot_ref);
    return entry != 0;
}
