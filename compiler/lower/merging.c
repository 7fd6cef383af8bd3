/* Merges deltas in a timer that has closed the gate. Such a timer must see the deltas and its locked globals
 * as of the same moment.
 *
 * The session collects the deltas just before it runs the timer (runtime/store/deltas.c). Handlers add little
 * after that, and the timer merges that remainder itself. */
#include "compiler/lower/lowering.h"

/* The change ends even if memory runs out, because the sketch may have gained pages by then. */
static void merge_value(struct lowering *lowering, const struct variable *global, struct change total,
                        struct operand delta) {
    const struct accumulator *accumulator = storage_of(lowering, global)->accumulator;
    if (accumulator->sketch) {
        struct block *has_room = new_block(lowering);
        jump_if(lowering, NOT_EQUAL,
                ASK(lowering, sketch_merge, total.ref, constant((int64_t)accumulator->sketch), delta),
                constant(false), has_room);
        end_change(lowering, total);
        raise_fault(lowering, global->location, memory_message(lowering->plan, global), (struct operand){0});
        continue_at(lowering, has_room);
    }
    RUN(lowering, value_merge, total.ref, delta, constant((int64_t)accumulator->merging));
    end_change(lowering, total);
}

static void merge_scalar(struct lowering *lowering, const struct variable *global, struct operand delta,
                         struct block *done) {
    const struct storage *storage = storage_of(lowering, global);
    jump_if(lowering, EQUAL, load(lowering, delta, 0), constant(0), done);
    merge_value(lowering, global, (struct change){.ref = constant((int64_t)storage->ref)}, delta);
    RUN(lowering, heap_zero, delta, constant(storage->cleared_size));
}

static void merge_table(struct lowering *lowering, const struct variable *array, struct operand delta,
                        struct block *done) {
    const struct storage *storage = storage_of(lowering, array);
    struct table_at deltas = {array, storage->delta_shape, delta};
    struct table_at totals = {array, storage->shape, constant((int64_t)storage->ref)};
    struct block *head = new_block(lowering);
    struct block *emptied = new_block(lowering);
    unsigned cursor = new_register(lowering);
    move(lowering, cursor, load_u32(lowering, delta, offsetof(struct table, oldest)));
    jump_if(lowering, EQUAL, in_register(cursor), constant(0), done);

    continue_at(lowering, head);
    struct operand entry = copy(lowering, readable_entry(lowering, deltas.shape, in_register(cursor)));
    struct operand keys[MAX_KEYS];
    for (unsigned i = 0; i < array->key_count; i++)
        keys[i] = key_of_entry(lowering, deltas, entry, i);
    struct change total = begin_table_change(lowering, totals, keys, array->location);
    merge_value(lowering, array, total, add(lowering, entry, TABLE_VALUE));
    move(lowering, cursor, load_u32(lowering, entry, offsetof(struct table_entry, newer)));
    branch(lowering, NOT_EQUAL, in_register(cursor), constant(0), head, emptied);
    continue_at(lowering, emptied);
    clear_table(lowering, deltas, array->location);
}

static void merge_global(struct lowering *lowering, const struct variable *global) {
    const struct storage *storage = storage_of(lowering, global);
    int64_t half_size = (int64_t)lowering->plan->program->delta_half_size;
    struct operand old_half =
        compute(lowering, XOR, load_u32(lowering, CONTROL_FIELD(epoch), 0), constant(half_size));
    struct operand first =
        add(lowering, compute(lowering, ADD, load(lowering, CONTROL_FIELD(slots), 0), old_half),
            storage->accumulator->offset - 2 * half_size);
    struct block *head = new_block(lowering);
    struct block *done = new_block(lowering);
    unsigned slots_left = new_register(lowering);
    move(lowering, slots_left, constant(lowering->plan->slot_count));

    continue_at(lowering, head);
    jump_if(lowering, EQUAL, in_register(slots_left), constant(0), done);
    move(lowering, slots_left, add(lowering, in_register(slots_left), -1));
    struct operand delta = compute(
        lowering, ADD,
        compute(lowering, MULTIPLY, in_register(slots_left), load(lowering, CONTROL_FIELD(slot_size), 0)),
        first);
    if (global->key_count)
        merge_table(lowering, global, delta, head);
    else
        merge_scalar(lowering, global, delta, head);
    jump(lowering, head);
    continue_at(lowering, done);
}

void merge_deltas(struct lowering *lowering) {
    vector_each (use, &lowering->source->function->effects.globals) {
        size_t top = lowering->buffers_top;
        if (storage_of(lowering, use->global)->accumulator)
            merge_global(lowering, use->global);
        lowering->buffers_top = top;
    }
}
