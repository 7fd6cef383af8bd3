/* How a handler gets at a global, by the storage that the plan gave it. */
#include "compiler/lower/lowering.h"

const struct storage *storage_of(const struct lowering *lowering, const struct variable *global) {
    return &lowering->plan->storage[global->index];
}

/* trim_endings removes the test, and the taking, wherever it can tell. */
void take_lock(struct lowering *lowering) {
    if (!lowering->own_plan->lock || !lowering->block)
        return;
    struct block *missing = new_block(lowering);
    struct block *held = new_block(lowering);
    struct operand lock = load(lowering, SLOT_FIELD(held_lock), 0);
    lowering->block->tests_lock = true;
    branch(lowering, NOT_EQUAL, lock, constant(0), held, missing);
    continue_at(lowering, missing);
    branch(lowering, NOT_EQUAL, ASK(lowering, lock_acquire, constant((int64_t)lowering->own_plan->lock)),
           constant(0), held, lowering->skip);
    continue_at(lowering, held);
    emit(lowering, (struct instruction){.opcode = IR_HOLDS_LOCK});
}

void release_lock(struct lowering *lowering) {
    if (!lowering->own_plan->lock)
        return;
    struct block *unlocked = new_block(lowering);
    jump_if(lowering, EQUAL, load(lowering, SLOT_FIELD(held_lock), 0), constant(0), unlocked);
    store(lowering, SLOT_FIELD(held_lock), 0, constant(0));
    store(lowering, constant((int64_t)lowering->own_plan->lock), 0, constant(0));
    continue_at(lowering, unlocked);
}

/* Deltas too wait for the lock, so that a hit that is skipped has had no effect. */
struct operand reach_global(struct lowering *lowering, const struct variable *global) {
    const struct storage *storage = storage_of(lowering, global);
    if (storage->class != STORAGE_PLAIN)
        take_lock(lowering);
    return constant((int64_t)storage->ref);
}

static struct operand find_element(struct lowering *lowering, const struct variable *array,
                                   const struct operand *keys) {
    const struct storage *storage = storage_of(lowering, array);
    struct operand table = constant((int64_t)storage->ref);
    struct exit_edge edges[3] = {0};
    edges[0] = try_first_in_chain(lowering, array, &storage->table, table, keys, &edges[1]);
    edges[2] = leave_with(lowering, search_table(lowering, FIND, array, table, keys));
    return join_edges(lowering, edges, COUNT_OF(edges));
}

struct operand find_value(struct lowering *lowering, const struct node *place) {
    const struct variable *global = variable_of(place);
    struct operand *keys = lower_values(lowering, place->list.items, place->list.count, false);
    struct operand ref = reach_global(lowering, global);
    if (!global->key_count)
        return ref;
    return find_element(lowering, global, keys);
}

static const struct accumulator *deltas_for(const struct lowering *lowering, const struct node *place) {
    return lowering->own_plan->is_kernel_event ? storage_of(lowering, variable_of(place))->accumulator : NULL;
}

/* Only the merge looks at the keys of deltas, so a stack among them can stay packed until then. */
struct operand *lower_keys(struct lowering *lowering, const struct node *place, bool then_changes) {
    const struct node *outer = lowering->merged_element;
    lowering->merged_element = deltas_for(lowering, place) ? place : NULL;
    struct operand *keys = lower_values(lowering, place->list.items, place->list.count, then_changes);
    lowering->merged_element = outer;
    return keys;
}

bool is_merged_key(const struct lowering *lowering, const struct node *node) {
    for (size_t i = 0; lowering->merged_element && i < lowering->merged_element->list.count; i++)
        if (lowering->merged_element->list.items[i] == node)
            return true;
    return false;
}

static void raise_if_full(struct lowering *lowering, const struct node *place, struct operand ref) {
    raise_if(lowering, EQUAL, ref, constant(0), place->location,
             overflow_message(lowering->plan, variable_of(place)), (struct operand){0});
}

/* Leaves the spill table's lock held, and held_lock as it was. */
static struct operand insert_spilled(struct lowering *lowering, const struct node *place,
                                     const struct operand *keys, struct operand epoch) {
    const struct accumulator *deltas = deltas_for(lowering, place);
    struct operand lock = constant((int64_t)deltas->spill_lock);
    struct operand outer = load(lowering, SLOT_FIELD(held_lock), 0);
    jump_if(lowering, EQUAL, ASK(lowering, lock_acquire, lock), constant(0), lowering->skip);
    store(lowering, SLOT_FIELD(held_lock), 0, outer);
    struct operand table = add(lowering, compute(lowering, MULTIPLY, epoch, constant(sizeof(struct table))),
                               (int64_t)deltas->spill);
    struct operand ref = search_table(lowering, INSERT, variable_of(place), table, keys);
    struct block *inserted = new_block(lowering);
    jump_if(lowering, NOT_EQUAL, ref, constant(0), inserted);
    store(lowering, lock, 0, constant(0));
    raise_if_full(lowering, place, constant(0));
    continue_at(lowering, inserted);
    return ref;
}

static struct operand insert_delta(struct lowering *lowering, const struct node *place,
                                   const struct operand *keys, struct operand table) {
    struct block *found = new_block(lowering);
    unsigned ref = new_register(lowering);
    move(lowering, ref, search_table(lowering, INSERT, variable_of(place), table, keys));
    jump_if(lowering, NOT_EQUAL, in_register(ref), constant(0), found);
    move(lowering, ref, insert_spilled(lowering, place, keys, load(lowering, SLOT_FIELD(epoch), 0)));
    move(lowering, lowering->is_spilling, constant(1));
    continue_at(lowering, found);

    size_t stamp = deltas_for(lowering, place)->value_size;
    struct block *stamped = new_block(lowering);
    jump_if(lowering, NOT_EQUAL, load(lowering, in_register(ref), stamp), constant(0), stamped);
    store(lowering, in_register(ref), stamp, ASK(lowering, monotonic_ns));
    continue_at(lowering, stamped);
    return in_register(ref);
}

static struct operand find_delta(struct lowering *lowering, const struct node *place,
                                 const struct operand *keys) {
    const struct accumulator *deltas = deltas_for(lowering, place);
    int64_t block_size = (int64_t)lowering->plan->program->delta_block_size;
    lowering->ir->adds_deltas = true;
    struct operand epoch = load(lowering, SLOT_FIELD(epoch), 0);
    struct operand own = compute(lowering, ADD, compute(lowering, MULTIPLY, epoch, constant(block_size)),
                                 add(lowering, SLOT_FIELD(busy), deltas->offset - 2 * block_size));
    if (!deltas->is_array)
        return own;

    lowering->is_spilling = new_register(lowering);
    move(lowering, lowering->is_spilling, constant(0));
    struct exit_edge edges[2] = {
        try_first_in_chain(lowering, variable_of(place), &deltas->small, own, keys, NULL)};
    edges[1] = leave_with(lowering, insert_delta(lowering, place, keys, own));
    return join_edges(lowering, edges, 2);
}

struct operand begin_change(struct lowering *lowering, const struct node *place, const struct operand *keys) {
    const struct variable *global = variable_of(place);
    struct operand ref = reach_global(lowering, global);
    note_action(lowering);
    if (deltas_for(lowering, place))
        return find_delta(lowering, place, keys);
    if (!global->key_count)
        return ref;
    struct exit_edge edges[2] = {
        try_first_in_chain(lowering, global, &storage_of(lowering, global)->table, ref, keys, NULL)};
    ref = search_table(lowering, INSERT, global, ref, keys);
    if (!global->declaration->wraps)
        raise_if_full(lowering, place, ref);
    edges[1] = leave_with(lowering, ref);
    return join_edges(lowering, edges, 2);
}

void end_change(struct lowering *lowering, const struct node *place) {
    const struct accumulator *deltas = deltas_for(lowering, place);
    if (!deltas || !deltas->is_array)
        return;
    struct block *done = new_block(lowering);
    jump_if(lowering, EQUAL, in_register(lowering->is_spilling), constant(0), done);
    store(lowering, constant((int64_t)deltas->spill_lock), 0, constant(0));
    continue_at(lowering, done);
}
