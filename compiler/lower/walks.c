/* Lowers what goes through an array: foreach, and `in` and `delete`, which do so for a slice. */
#include "compiler/lower/lowering.h"

struct walk {
    const struct variable *array;
    const struct table *layout;
    struct operand table;
    struct operand order;        /* if sorted */
    const struct operand *slice; /* a wildcard has no kind; NULL for the whole array */
    struct block *head, *done;
    unsigned cursor;
};

static struct walk open_walk(struct lowering *lowering, const struct variable *array,
                             const struct operand *slice) {
    struct walk walk = {
        .array = array,
        .layout = &storage_of(lowering, array)->table,
        .table = reach_global(lowering, array),
        .slice = slice,
        .head = new_block(lowering),
        .done = new_block(lowering),
        .cursor = new_register(lowering),
    };
    move(lowering, walk.cursor, load_u32(lowering, walk.table, offsetof(struct table, oldest)));
    return walk;
}

static struct operand value_at(struct lowering *lowering, const struct variable *variable,
                               struct operand entry, size_t offset) {
    return variable->type == TYPE_STRING ? add(lowering, entry, (int64_t)offset)
                                         : load(lowering, entry, offset);
}

/* Goes on with the next entry in the slice, or to walk->done. */
static struct operand next_entry(struct lowering *lowering, const struct walk *walk) {
    struct operand entry = walk->order.kind ? ASK(lowering, table_next_sorted, walk->order)
                                            : copy(lowering, in_register(walk->cursor));
    jump_if(lowering, EQUAL, entry, constant(0), walk->done);
    if (!walk->order.kind)
        move(lowering, walk->cursor, load_u32(lowering, entry, offsetof(struct table_entry, newer)));
    for (unsigned i = 0; walk->slice && i < walk->array->key_count; i++) {
        if (!walk->slice[i].kind)
            continue;
        struct operand key = value_at(lowering, &walk->array->keys[i], entry, walk->layout->key_offset[i]);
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

static void describe_order(struct lowering *lowering, const struct walk *walk, const struct node *loop) {
    const struct variable *column = loop->number ? &walk->array->keys[loop->number - 1] : walk->array;
    enum builtin extractor = loop->meaning && !loop->number ? loop->meaning->builtin : BUILTIN_NONE;
    struct table_order order = {
        .by = column->type == TYPE_STRING     ? SORT_BY_STRING
              : extractor == BUILTIN_AVG      ? SORT_BY_AVERAGE
              : extractor == BUILTIN_VARIANCE ? SORT_BY_VARIANCE
                                              : SORT_BY_LONG,
        .offset = loop->number ? walk->layout->key_offset[loop->number - 1] : TABLE_VALUE,
        .descending = loop->sort_direction < 0,
    };
    order.offset += extractor == BUILTIN_SUM   ? offsetof(struct statistic, sum)
                    : extractor == BUILTIN_MIN ? offsetof(struct statistic, min)
                    : extractor == BUILTIN_MAX ? offsetof(struct statistic, max)
                                               : 0;
    store_u32(lowering, walk->order, offsetof(struct table_order, by), constant(order.by));
    store_u32(lowering, walk->order, offsetof(struct table_order, offset), constant(order.offset));
    store_u32(lowering, walk->order, offsetof(struct table_order, descending), constant(order.descending));
}

/* The array's lock guards its orders too. Recursion needs one for each level. */
static void sort_walk(struct lowering *lowering, struct walk *walk, const struct node *loop) {
    size_t size =
        round_up(sizeof(struct table_order) + walk->layout->capacity * sizeof(uint32_t), sizeof(word));
    size_t levels = lowering->in_frame ? (size_t)nesting_limit(lowering) + 1 : 1;
    struct operand level = lowering->in_frame ? in_register(lowering->depth) : constant(0);
    walk->order = add(lowering, compute(lowering, MULTIPLY, level, constant((int64_t)size)),
                      (int64_t)heap_add_zeroes(&lowering->plan->heap, size * levels));
    describe_order(lowering, walk, loop);
    RUN(lowering, table_sort, walk->table, walk->order);
}

static void bind_entry(struct lowering *lowering, const struct walk *walk, const struct node *loop) {
    struct operand entry = next_entry(lowering, walk);
    for (unsigned i = 0; i < walk->array->key_count; i++)
        assign_variable(lowering, variable_of(loop->list.items[i]),
                        value_at(lowering, &walk->array->keys[i], entry, walk->layout->key_offset[i]));
    if (loop->bound_value)
        assign_variable(lowering, variable_of(loop->bound_value),
                        value_at(lowering, walk->array, entry, TABLE_VALUE));
}

static void bind_bucket(struct lowering *lowering, const struct walk *walk, const struct node *loop) {
    struct operand bucket = copy(lowering, in_register(walk->cursor));
    assign_variable(lowering, variable_of(loop->list.items[0]), bucket);
    jump_if(lowering, GREATER_EQUAL, bucket, constant(histogram_of(loop->collection)->bucket_count),
            walk->done);
    move(lowering, walk->cursor, add(lowering, bucket, 1));
    if (loop->bound_value)
        assign_variable(lowering, variable_of(loop->bound_value),
                        load(lowering, word_at(lowering, walk->table, bucket), 0));
}

void lower_foreach(struct lowering *lowering, const struct node *loop) {
    unsigned turns_left = loop->limit ? new_register(lowering) : 0;
    if (turns_left)
        move(lowering, turns_left, lower_value(lowering, loop->limit));
    struct walk walk = {0};
    if (is_histogram(loop->collection)) {
        walk = (struct walk){.table = lower_extractor(lowering, loop->collection),
                             .head = new_block(lowering),
                             .done = new_block(lowering),
                             .cursor = new_register(lowering)};
        move(lowering, walk.cursor, constant(0));
    } else {
        walk = open_walk(lowering, variable_of(loop->collection),
                         lower_slice(lowering, &loop->collection->list));
        if (loop->sort_direction)
            sort_walk(lowering, &walk, loop);
    }

    continue_at(lowering, walk.head);
    if (turns_left)
        jump_if(lowering, LESS_EQUAL, in_register(turns_left), constant(0), walk.done);
    (walk.array ? bind_entry : bind_bucket)(lowering, &walk, loop);
    if (turns_left)
        move(lowering, turns_left, add(lowering, in_register(turns_left), -1));
    /* A foreach always ends, so a report is never cut off for being long. */
    if (lowering->own_plan->is_kernel_event)
        charge_action(lowering, loop->location);
    lower_loop_body(lowering, loop->body, walk.done, walk.head);
    jump(lowering, walk.head);
    continue_at(lowering, walk.done);
}

static void delete_scalar(struct lowering *lowering, const struct variable *variable) {
    if (variable->type == TYPE_STATISTIC)
        RUN(lowering, heap_zero, reach_global(lowering, variable),
            constant(storage_of(lowering, variable)->value_size));
    else
        assign_variable(lowering, variable,
                        variable->type == TYPE_STRING ? literal(lowering, "") : constant(0));
}

void lower_delete(struct lowering *lowering, const struct node *place) {
    const struct variable *variable = variable_of(place);
    if (!local_of(lowering, variable))
        note_action(lowering);
    if (!variable->key_count) {
        delete_scalar(lowering, variable);
    } else if (place->kind == NODE_NAME) {
        RUN(lowering, table_clear, reach_global(lowering, variable));
    } else if (!has_wildcard(&place->list)) {
        struct operand value = find_value(lowering, place);
        struct block *done = new_block(lowering);
        jump_if(lowering, EQUAL, value, constant(0), done);
        RUN(lowering, table_remove, constant((int64_t)storage_of(lowering, variable)->ref), value);
        continue_at(lowering, done);
    } else {
        struct walk walk = open_walk(lowering, variable, lower_slice(lowering, &place->list));
        continue_at(lowering, walk.head);
        RUN(lowering, table_remove, walk.table, add(lowering, next_entry(lowering, &walk), TABLE_VALUE));
        jump(lowering, walk.head);
        continue_at(lowering, walk.done);
    }
}

struct operand lower_membership(struct lowering *lowering, const struct node *node) {
    if (!has_wildcard(&node->list)) {
        const struct node element = {.kind = NODE_INDEX, .left = node->left, .list = node->list};
        return compute(lowering, NOT_EQUAL, find_value(lowering, &element), constant(0));
    }
    struct walk walk = open_walk(lowering, variable_of(node->left), lower_slice(lowering, &node->list));
    struct exit_edge edges[2];
    continue_at(lowering, walk.head);
    next_entry(lowering, &walk);
    edges[0] = leave_with(lowering, constant(1));
    continue_at(lowering, walk.done);
    edges[1] = leave_with(lowering, constant(0));
    return join_edges(lowering, edges, 2);
}
