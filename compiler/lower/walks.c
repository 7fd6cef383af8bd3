/* Lowers the walks through an array: foreach, and `in` and `delete` with a slice such as a[1, *]. */
#include "compiler/lower/lowering.h"

struct walk {
    const struct variable *array;
    struct table_at table;       /* a sharded array has 0 as its ref */
    struct operand buckets;      /* of a histogram, if there is no array */
    struct operand order;        /* the ref of a struct table_order, if sorted or sharded */
    const struct operand *slice; /* its keys, OPERAND_NONE for a *; NULL for the whole array */
    struct block *head, *done;
    unsigned cursor;
    struct operand entry; /* the current entry, which may be far */
};

/* Returns the order of a walk. Unless `loop` sorts, that is the order in which the elements were added. */
static struct table_order order_of(const struct walk *walk, const struct node *loop) {
    if (!loop || !loop->sort_direction)
        return (struct table_order){.by = SORT_BY_LONG, .offset = offsetof(struct table_entry, sequence)};
    const struct variable *column = loop->number ? &walk->array->keys[loop->number - 1] : walk->array;
    enum builtin extractor = loop->meaning && !loop->number ? loop->meaning->builtin : BUILTIN_NONE;
    struct table_order order = {
        .by = column->type == TYPE_STRING     ? SORT_BY_STRING
              : extractor == BUILTIN_SUM      ? SORT_BY_SUM
              : extractor == BUILTIN_AVG      ? SORT_BY_AVERAGE
              : extractor == BUILTIN_VARIANCE ? SORT_BY_VARIANCE
                                              : SORT_BY_LONG,
        .offset = loop->number ? walk->table.shape.layout->key_offset[loop->number - 1] : TABLE_VALUE,
        .descending = loop->sort_direction < 0,
    };
    order.offset += extractor == BUILTIN_MIN   ? offsetof(struct statistic, min)
                    : extractor == BUILTIN_MAX ? offsetof(struct statistic, max)
                    : extractor == BUILTIN_PERCENTILE
                        ? sort_key_offset(walk->array, loop->meaning->percentile)
                        : 0;
    return order;
}

/* Sorts the array for a walk. The struct table_order is in the heap, where the array's lock guards it. A
 * recursive function needs one for each level. */
static void sort_walk(struct lowering *lowering, struct walk *walk, const struct node *loop,
                      struct location location) {
    size_t levels = lowering->in_frame ? (size_t)nesting_limit(lowering) + 1 : 1;
    struct table_order *orders = arena_array(lowering->arena, struct table_order, levels);
    for (size_t level = 0; level < levels; level++)
        orders[level] = order_of(walk, loop);
    struct operand level = lowering->in_frame ? in_register(lowering->depth) : constant(0);
    walk->order = add(lowering, compute(lowering, MULTIPLY, level, constant(sizeof *orders)),
                      (int64_t)heap_add_data(&lowering->plan->heap, orders, levels * sizeof *orders));
    struct operand is_sorted =
        ASK(lowering, table_sort, constant((int64_t)walk->table.shape.ref), walk->table.ref, walk->order);
    raise_if(lowering, EQUAL, is_sorted, constant(0), location,
             arena_printf(lowering->arena, "'%s' is too large to sort here", walk->array->name),
             (struct operand){0});
}

/* Starts a walk. `node` is the foreach, or else the node with the slice. */
static struct walk open_walk(struct lowering *lowering, const struct variable *array,
                             const struct operand *slice, const struct node *node) {
    const struct storage *storage = storage_of(lowering, array);
    struct walk walk = {
        .array = array,
        .table = {array, storage->shape, reach_global(lowering, array)},
        .slice = slice,
        .head = new_block(lowering),
        .done = new_block(lowering),
        .cursor = new_register(lowering),
    };
    const struct node *loop = node->kind == NODE_FOREACH ? node : NULL;
    if ((loop && loop->sort_direction) || storage->class == STORAGE_SHARDED)
        sort_walk(lowering, &walk, loop, node->location);
    else
        move(lowering, walk.cursor, load_u32(lowering, walk.table.ref, offsetof(struct table, oldest)));
    return walk;
}

/* Advances to the next entry in the slice, and gives it as readable_entry() does. Jumps to walk->done if
 * there is none. */
static struct operand next_entry(struct lowering *lowering, struct walk *walk) {
    walk->entry = walk->order.kind ? ASK(lowering, table_next_sorted, walk->order)
                                   : copy(lowering, in_register(walk->cursor));
    jump_if(lowering, EQUAL, walk->entry, constant(0), walk->done);
    struct operand entry = readable_entry(lowering, walk->table.shape, walk->entry);
    if (!walk->order.kind)
        move(lowering, walk->cursor, load_u32(lowering, entry, offsetof(struct table_entry, newer)));
    for (unsigned i = 0; walk->slice && i < walk->array->key_count; i++) {
        if (!walk->slice[i].kind)
            continue;
        struct operand key = key_of_entry(lowering, walk->table, entry, i);
        if (walk->array->keys[i].type == TYPE_STRING)
            jump_if(lowering, NOT_EQUAL, compare_text(lowering, EQUAL, key, walk->slice[i]), constant(0),
                    walk->head);
        else
            jump_if(lowering, NOT_EQUAL, key, walk->slice[i], walk->head);
    }
    return entry;
}

static bool has_wildcard(const node_list *keys) {
    vector_each (key, keys)
        if ((*key)->kind == NODE_WILDCARD)
            return true;
    return false;
}

static const struct operand *lower_slice(struct lowering *lowering, const node_list *keys) {
    struct operand *slice = lower_values(lowering, keys->items, keys->count, false);
    for (size_t i = 0; i < keys->count; i++)
        if (slice[i].kind)
            slice[i] = preserve(lowering, keys->items[i], slice[i]);
    return keys->count ? slice : NULL;
}

static void bind_entry(struct lowering *lowering, struct walk *walk, const struct node *loop) {
    struct operand entry = next_entry(lowering, walk);
    for (unsigned i = 0; i < walk->array->key_count; i++)
        assign_variable(lowering, variable_of(loop->list.items[i]),
                        key_of_entry(lowering, walk->table, entry, i));
    if (loop->bound_value)
        assign_variable(lowering, variable_of(loop->bound_value),
                        walk->array->type == TYPE_STRING ? add(lowering, entry, TABLE_VALUE)
                                                         : load(lowering, entry, TABLE_VALUE));
}

static void bind_bucket(struct lowering *lowering, struct walk *walk, const struct node *loop) {
    struct operand bucket = copy(lowering, in_register(walk->cursor));
    assign_variable(lowering, variable_of(loop->list.items[0]), bucket);
    jump_if(lowering, GREATER_EQUAL, bucket, constant(histogram_of(loop->collection)->bucket_count),
            walk->done);
    move(lowering, walk->cursor, add(lowering, bucket, 1));
    if (loop->bound_value)
        assign_variable(lowering, variable_of(loop->bound_value),
                        load(lowering, word_at(lowering, walk->buckets, bucket), 0));
}

/* A percentile takes too long to compute in each comparison of a sort, so each element is given its own
 * first. The array cannot change during the foreach, so a nested one would only store the same values again.
 */
static void store_sort_keys(struct lowering *lowering, const struct node *loop) {
    const struct variable *array = variable_of(loop->collection);
    unsigned offset = TABLE_VALUE + sort_key_offset(array, loop->meaning->percentile);
    struct walk walk = open_walk(lowering, array, NULL, loop->collection);
    continue_at(lowering, walk.head);
    struct operand entry = next_entry(lowering, &walk);
    store(lowering, entry, offset,
          percentile_of(lowering, array, add(lowering, entry, TABLE_VALUE), loop->meaning->percentile));
    jump_if(lowering, EQUAL, entry, walk.entry, walk.head);
    RUN(lowering, pool_write, add(lowering, walk.entry, offset), add(lowering, entry, offset),
        constant(sizeof(word)));
    jump(lowering, walk.head);
    continue_at(lowering, walk.done);
}

void lower_foreach(struct lowering *lowering, const struct node *loop) {
    unsigned turns_left = loop->limit ? new_register(lowering) : 0;
    if (turns_left)
        move(lowering, turns_left, lower_value(lowering, loop->limit));
    struct walk walk = {0};
    if (is_histogram(loop->collection)) {
        walk = (struct walk){.buckets = lower_extractor(lowering, loop->collection),
                             .head = new_block(lowering),
                             .done = new_block(lowering),
                             .cursor = new_register(lowering)};
        move(lowering, walk.cursor, constant(0));
    } else {
        const struct operand *slice = lower_slice(lowering, &loop->collection->list);
        if (loop->sort_argument)
            store_sort_keys(lowering, loop);
        walk = open_walk(lowering, variable_of(loop->collection), slice, loop);
    }

    continue_at(lowering, walk.head);
    if (turns_left)
        jump_if(lowering, LESS_EQUAL, in_register(turns_left), constant(0), walk.done);
    (walk.array ? bind_entry : bind_bucket)(lowering, &walk, loop);
    if (turns_left)
        move(lowering, turns_left, add(lowering, in_register(turns_left), -1));
    /* A foreach always ends, so only kernel handlers count it against MAXACTION. A long report is never cut
     * off. */
    if (lowering->own_plan->is_kernel_event)
        charge_action(lowering, loop->location);
    lower_loop_body(lowering, loop->body, walk.done, walk.head);
    jump(lowering, walk.head);
    continue_at(lowering, walk.done);
}

static void delete_scalar(struct lowering *lowering, const struct variable *variable) {
    if (variable->type == TYPE_STATISTIC)
        RUN(lowering, heap_zero, reach_global(lowering, variable),
            constant(storage_of(lowering, variable)->cleared_size));
    else
        assign_variable(lowering, variable,
                        variable->type == TYPE_STRING ? literal(lowering, "") : constant(0));
}

static void remove_element(struct lowering *lowering, struct table_at table, struct operand value) {
    RUN(lowering, table_remove, constant((int64_t)table.shape.ref), table.ref, value);
}

static void delete_element(struct lowering *lowering, const struct node *lvalue) {
    struct operand *keys = lower_values(lowering, lvalue->list.items, lvalue->list.count, false);
    struct table_at table = reach_table(lowering, variable_of(lvalue), keys, FIND);
    struct operand value = find_element(lowering, table, keys);
    struct block *done = new_block(lowering);
    jump_if(lowering, EQUAL, value, constant(0), done);
    try_removing_last(lowering, table, value, done);
    remove_element(lowering, table, value);
    continue_at(lowering, done);
}

static void delete_slice(struct lowering *lowering, const struct node *lvalue) {
    const struct storage *storage = storage_of(lowering, variable_of(lvalue));
    struct walk walk = open_walk(lowering, variable_of(lvalue), lower_slice(lowering, &lvalue->list), lvalue);
    continue_at(lowering, walk.head);
    struct operand entry = next_entry(lowering, &walk);
    struct table_at table = walk.table;
    if (storage->class == STORAGE_SHARDED) {
        struct operand keys[MAX_KEYS];
        keys[storage->lock_column] = key_of_entry(lowering, table, entry, storage->lock_column);
        table = reach_table(lowering, walk.array, keys, FIND);
    }
    remove_element(lowering, table, add(lowering, walk.entry, TABLE_VALUE));
    jump(lowering, walk.head);
    continue_at(lowering, walk.done);
}

void lower_delete(struct lowering *lowering, const struct node *lvalue) {
    const struct variable *variable = variable_of(lvalue);
    if (!local_of(lowering, variable))
        note_change(lowering);
    if (!variable->key_count)
        delete_scalar(lowering, variable);
    else if (lvalue->kind == NODE_NAME && storage_of(lowering, variable)->class != STORAGE_SHARDED)
        clear_table(lowering, reach_table(lowering, variable, NULL, FIND), lvalue->location);
    else if (lvalue->kind == NODE_NAME || has_wildcard(&lvalue->list))
        delete_slice(lowering, lvalue);
    else
        delete_element(lowering, lvalue);
}

struct operand lower_membership(struct lowering *lowering, const struct node *node) {
    if (!has_wildcard(&node->list)) {
        struct operand *keys = lower_values(lowering, node->list.items, node->list.count, false);
        struct table_at table = reach_table(lowering, variable_of(node->left), keys, FIND);
        return compute(lowering, NOT_EQUAL, find_element(lowering, table, keys), constant(0));
    }
    struct walk walk = open_walk(lowering, variable_of(node->left), lower_slice(lowering, &node->list), node);
    struct exit_edge edges[2];
    continue_at(lowering, walk.head);
    next_entry(lowering, &walk);
    edges[0] = leave_with(lowering, constant(1));
    continue_at(lowering, walk.done);
    edges[1] = leave_with(lowering, constant(0));
    return join_edges(lowering, edges, 2);
}
