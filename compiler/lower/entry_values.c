/* Passes the values of @entry from the handler at a call's entry to the handler at its return
 * (compiler/abi/locks.h). */
#include "compiler/lower/lowering.h"

static struct operand stable_value(struct lowering *lowering, enum routine_id id) {
    return emit_value(lowering, (struct instruction){.opcode = IR_STABLE, .immediate = id});
}

static void find_keys(struct lowering *lowering, const struct handler *exit) {
    struct operand site =
        exit->sites.count > 1 ? emit_value(lowering, (struct instruction){.opcode = IR_SITE}) : constant(0);
    lowering->entry_keys[ENTRY_KEY_SITE] = add(lowering, site, (int64_t)exit->index << 32);
    lowering->entry_keys[ENTRY_KEY_FRAME] = lower_value(lowering, lowering->source->frame_key);
    struct operand ids = stable_value(lowering, ROUTINE_pid_and_tid);
    if (exit->sites.items[0].site->call_changes_thread) {
        lowering->entry_keys[ENTRY_KEY_TASK] = constant(0);
        lowering->entry_thread =
            add(lowering, compute(lowering, SHIFT_RIGHT, ids, constant(32)), ENTRY_OF_PROCESS);
    } else {
        lowering->entry_keys[ENTRY_KEY_TASK] = stable_value(lowering, ROUTINE_current_task);
        lowering->entry_thread = compute(lowering, AND, ids, constant(PID_LIMIT - 1));
    }
}

static void store_keys(struct lowering *lowering) {
    for (size_t i = 0; i < ENTRY_KEY_COUNT; i++)
        store(lowering, SLOT_FIELD(keys), i * sizeof(word), lowering->entry_keys[i]);
}

/* Stores the call's keys in the slot, and gives a buffer for its values. Sets `*size` to the buffer's
 * size. */
static struct operand open_values(struct lowering *lowering, const struct handler *exit, size_t *size) {
    *size = 0;
    vector_each (value, &exit->entry_values)
        *size += storage_of(lowering, *value)->value_size;
    if (*size > POOL_LARGEST_COPY)
        refuse(lowering, exit->function->location,
               "the values that this probe keeps from a call's entry are too large");
    shape_for_entry_values(lowering->plan, *size);
    struct operand values = buffer_ref(lowering, new_buffer(lowering, *size));
    find_keys(lowering, exit);
    store_keys(lowering);
    return values;
}

void take_entry_values(struct lowering *lowering) {
    const struct handler *exit = lowering->source;
    bool is_within_call = exit->sites.items[0].site->is_within_call;
    size_t size;
    struct operand values = open_values(lowering, exit, &size);
    /* The first value is a bit mask of the values that failed. All of them count as failed if none are
     * found. */
    if (is_within_call)
        store(lowering, values, 0, constant(-1));
    struct operand found = ASK(lowering, entry_values_take, lowering->entry_thread, values,
                               constant((int64_t)size), constant(is_within_call));
    /* A call that began before the probes were armed has no values, and its return is not reported. */
    if (!is_within_call) {
        jump_if(lowering, EQUAL, found, constant(0), lowering->finish);
        lowering->taken_entry_values = values;
    }
    vector_each (item, &exit->entry_values) {
        move(lowering, local_of(lowering, *item)->number,
             (*item)->type == TYPE_STRING ? values : load(lowering, values, 0));
        values = add(lowering, values, storage_of(lowering, *item)->value_size);
    }
}

void save_entry_values(struct lowering *lowering) {
    const struct handler *exit = lowering->source->exit;
    size_t size;
    struct operand values = open_values(lowering, exit, &size);
    struct operand field = values;
    vector_each (item, &exit->entry_values) {
        struct operand value = in_register(local_of(lowering, *item)->number);
        if ((*item)->type == TYPE_STRING)
            RUN(lowering, string_assign, sink_at(lowering, field, (*item)->bound), value);
        else
            store(lowering, field, 0, value);
        field = add(lowering, field, storage_of(lowering, *item)->value_size);
    }
    RUN(lowering, entry_values_save, lowering->entry_thread, values);
}

void put_back_entry_values(struct lowering *lowering) {
    if (!lowering->taken_entry_values.kind)
        return;
    store_keys(lowering);
    RUN(lowering, entry_values_save, lowering->entry_thread, lowering->taken_entry_values);
}
