/* Lowers access to a global, according to the storage that the plan gave it.
 *
 * Generated BPF can address only the heap. An element in a segment of the pool is "far", so the handler works
 * on a copy of it, and writes the copy back after a change. */
#include "compiler/lower/lowering.h"

static const struct operand no_detail = {0};

const struct storage *storage_of(const struct lowering *lowering, const struct variable *global) {
    return &lowering->plan->storage[global->index];
}

struct operand reach_global(struct lowering *lowering, const struct variable *global) {
    const struct storage *storage = storage_of(lowering, global);
    if (storage->class != STORAGE_PLAIN)
        take_lock(lowering);
    return constant((int64_t)storage->ref);
}

struct table_at reach_table(struct lowering *lowering, const struct variable *array, struct operand *keys,
                            enum search search) {
    const struct storage *storage = storage_of(lowering, array);
    if (storage->class != STORAGE_SHARDED)
        return (struct table_at){array, storage->shape, reach_global(lowering, array)};
    struct operand shard = reach_shard(lowering, array, &keys[storage->lock_column], search);
    struct operand offset = constant(storage->shape.layout->offset_in_shard);
    if (!lowering->own_plan->is_kernel_event)
        offset = compute(lowering, MULTIPLY, compute(lowering, NOT_EQUAL, shard, constant(0)), offset);
    return (struct table_at){array, storage->shape, compute(lowering, ADD, shard, offset)};
}

/* Ref 0 reads as an empty table with one root, so an absent shard needs no test. */
static void search_element(struct lowering *lowering, struct table_at table, const struct operand *keys,
                           struct exit_edge edges[3]) {
    edges[0] = try_root(lowering, table, keys, &edges[1]);
    edges[2] = leave_with(lowering, search_table(lowering, FIND, table, keys));
}

struct operand find_element(struct lowering *lowering, struct table_at table, const struct operand *keys) {
    struct exit_edge edges[3] = {0};
    search_element(lowering, table, keys, edges);
    return join_edges(lowering, edges, COUNT_OF(edges));
}

/* Returns an edge that is taken, with the ref, unless the ref is far. Lowering continues on the path of a far
 * ref. */
static struct exit_edge leave_unless_far(struct lowering *lowering, struct operand ref) {
    struct block *far = new_block(lowering);
    if (lowering->own_plan->runs_as_bpf)
        jump_if(lowering, ABOVE_EQUAL, ref, constant(POOL_FAR), far);
    struct exit_edge edge = leave_with(lowering, ref);
    continue_at(lowering, far);
    return edge;
}

static struct operand new_copy(struct lowering *lowering, size_t size) {
    return lowering->block ? buffer_ref(lowering, new_buffer(lowering, size)) : constant(0);
}

static struct operand copy_value(struct lowering *lowering, struct operand ref, unsigned size) {
    struct operand copy = new_copy(lowering, size);
    RUN(lowering, pool_read, copy, ref, constant(size));
    return copy;
}

struct operand find_value(struct lowering *lowering, const struct node *lvalue) {
    const struct variable *global = variable_of(lvalue);
    if (!global->key_count)
        return reach_global(lowering, global);
    struct operand *keys = lower_values(lowering, lvalue->list.items, lvalue->list.count, false);
    struct exit_edge edges[4] = {0};
    search_element(lowering, reach_table(lowering, global, keys, FIND), keys, edges);
    struct operand ref = join_edges(lowering, &edges[2], 1);
    edges[2] = leave_unless_far(lowering, ref);
    edges[3] = leave_with(lowering, copy_value(lowering, ref, storage_of(lowering, global)->value_size));
    return join_edges(lowering, edges, COUNT_OF(edges));
}

struct operand readable_entry(struct lowering *lowering, struct shape shape, struct operand entry) {
    struct exit_edge edges[2] = {leave_unless_far(lowering, entry)};
    struct operand copy = new_copy(lowering, shape.layout->entry_sizes[ENTRY_SIZE_COUNT - 1]);
    RUN(lowering, table_copy_entry, constant((int64_t)shape.ref), entry, copy);
    edges[1] = leave_with(lowering, copy);
    return join_edges(lowering, edges, COUNT_OF(edges));
}

struct operand key_of_entry(struct lowering *lowering, struct table_at table, struct operand entry,
                            unsigned key) {
    size_t offset = table.shape.layout->key_offset[key];
    return table.array->keys[key].type == TYPE_STRING ? add(lowering, entry, (int64_t)offset)
                                                      : load(lowering, entry, offset);
}

const struct accumulator *deltas_for(const struct lowering *lowering, const struct node *lvalue) {
    return lowering->own_plan->is_kernel_event ? storage_of(lowering, variable_of(lvalue))->accumulator
                                               : NULL;
}

/* Only the merge reads the keys of deltas. If user space does that merge, a backtrace in a key can stay in
 * its packed form. `merged_element` tells the calls among the keys so. */
struct operand *lower_keys(struct lowering *lowering, const struct node *lvalue, bool then_changes) {
    const struct node *outer = lowering->merged_element;
    bool may_pack =
        deltas_for(lowering, lvalue) && !storage_of(lowering, variable_of(lvalue))->is_merged_in_bpf;
    lowering->merged_element = may_pack ? lvalue : NULL;
    struct operand *keys = lower_values(lowering, lvalue->list.items, lvalue->list.count, then_changes);
    lowering->merged_element = outer;
    return keys;
}

bool is_merged_key(const struct lowering *lowering, const struct node *node) {
    for (size_t i = 0; lowering->merged_element && i < lowering->merged_element->list.count; i++)
        if (lowering->merged_element->list.items[i] == node)
            return true;
    return false;
}

static void raise_if_absent(struct lowering *lowering, struct table_at table, struct operand ref,
                            struct location location) {
    raise_if(lowering, EQUAL, ref, constant(0), location, memory_message(lowering->plan, table.array),
             no_detail);
}

/* Inserts an element, and raises an error if there is no room. A full wrapping array removes its oldest
 * element instead. */
static struct operand insert_element(struct lowering *lowering, struct table_at table,
                                     const struct operand *keys, struct location location) {
    if (table.shape.layout->group && !lowering->own_plan->is_kernel_event)
        raise_if_absent(lowering, table, table.ref, location);
    unsigned ref = new_register(lowering);
    move(lowering, ref, search_table(lowering, INSERT, table, keys));
    if (table.shape.layout->capacity) {
        struct block *tried = new_block(lowering);
        jump_if(lowering, NOT_EQUAL, in_register(ref), constant(0), tried);
        jump_if(lowering, EQUAL, load(lowering, SLOT_FIELD(result), 0), constant(false), tried);
        if (table.array->declaration->wraps) {
            struct operand oldest = load_u32(lowering, table.ref, offsetof(struct table, oldest));
            RUN(lowering, table_remove, constant((int64_t)table.shape.ref), table.ref,
                add(lowering, oldest, TABLE_VALUE));
            move(lowering, ref, search_table(lowering, INSERT, table, keys));
        } else {
            raise_fault(lowering, location, overflow_message(lowering->plan, table.array), no_detail);
        }
        continue_at(lowering, tried);
    }
    raise_if_absent(lowering, table, in_register(ref), location);
    return in_register(ref);
}

struct change begin_table_change(struct lowering *lowering, struct table_at table, const struct operand *keys,
                                 struct location location) {
    const struct table_shape *shape = table.shape.layout;
    struct change change = {.size = shape->value_size};
    unsigned far_ref = new_register(lowering);
    lowering->hit_bytes += shape->entry_sizes[ENTRY_SIZE_COUNT - 1];
    struct exit_edge edges[4] = {0};
    edges[0] = try_adding_first(lowering, table, keys[0]);
    edges[1] = try_root(lowering, table, keys, NULL);
    struct operand ref = insert_element(lowering, table, keys, location);
    edges[2] = leave_unless_far(lowering, ref);
    if (lowering->block) {
        change.far_ref = in_register(far_ref);
        move(lowering, far_ref, ref);
        edges[3] = leave_with(lowering, copy_value(lowering, ref, change.size));
        for (size_t i = 0; i < 3; i++) {
            lowering->block = edges[i].block;
            move(lowering, far_ref, constant(0));
            edges[i].block = lowering->block;
        }
    }
    change.ref = join_edges(lowering, edges, COUNT_OF(edges));
    return change;
}

struct change begin_change(struct lowering *lowering, const struct node *lvalue, struct operand *keys) {
    const struct variable *global = variable_of(lvalue);
    const struct accumulator *deltas = deltas_for(lowering, lvalue);
    struct table_at table = reach_table(lowering, global, keys, INSERT);
    note_change(lowering);
    if (deltas) {
        int64_t halves = 2 * (int64_t)lowering->plan->program->delta_half_size;
        lowering->ir->adds_deltas = true;
        table.shape = storage_of(lowering, global)->delta_shape;
        table.ref = compute(lowering, ADD, load_u32(lowering, SLOT_FIELD(epoch), 0),
                            add(lowering, SLOT_FIELD(busy), deltas->offset - halves));
    }
    return global->key_count ? begin_table_change(lowering, table, keys, lvalue->location)
                             : (struct change){.ref = table.ref};
}

void end_change(struct lowering *lowering, struct change change) {
    if (!change.far_ref.kind)
        return;
    struct block *done = new_block(lowering);
    jump_if(lowering, EQUAL, change.far_ref, constant(0), done);
    RUN(lowering, pool_write, change.far_ref, change.ref, constant(change.size));
    continue_at(lowering, done);
}

void clear_table(struct lowering *lowering, struct table_at table, struct location location) {
    raise_if(lowering, NOT_EQUAL, ASK(lowering, table_clear, constant((int64_t)table.shape.ref), table.ref),
             constant(0), location,
             arena_printf(lowering->arena, "'%s' is too large to delete here", table.array->name), no_detail);
}
