/* Inline code for adding the first element to a shard's table, and for removing the last.
 *
 * A thread's shard nearly always has one element of an array or none, as with start[tid()], which is set at a
 * call and deleted at its return.
 *
 * The code does what runtime/lib/table.c does, except that it does not store the hash. Nothing reads the hash
 * of a root whose key is a long. */
#include "compiler/lower/lowering.h"

_Static_assert(offsetof(struct table, oldest) == offsetof(struct table, count) + sizeof(uint32_t) &&
                   offsetof(struct table_entry, older) ==
                       offsetof(struct table_entry, newer) + sizeof(uint32_t),
               "each pair can be zeroed as one word");

static bool is_worth_inlining(struct lowering *lowering, struct table_at table) {
    const struct table_shape *shape = table.shape.layout;
    return shape->group && shape->key_count == 1 && !shape->string_keys && !shape->capacity &&
           may_inline_lookup(lowering);
}

struct exit_edge try_adding_first(struct lowering *lowering, struct table_at table, struct operand key) {
    const struct table_shape *shape = table.shape.layout;
    if (shape->is_timed || shape->cleared_size > sizeof(word) || !is_worth_inlining(lowering, table))
        return (struct exit_edge){0};
    struct block *missed = new_block(lowering);
    jump_if(lowering, NOT_EQUAL, load_u32(lowering, table.ref, offsetof(struct table, count)), constant(0),
            missed);
    struct operand entry = load_u32(lowering, table.ref, offsetof(struct table, free_lists));
    jump_if(lowering, EQUAL, entry, constant(0), missed);
    jump_if(lowering, ABOVE_EQUAL, entry, constant(POOL_FAR), missed);
    store_u32(lowering, table.ref, offsetof(struct table, free_lists),
              load_u32(lowering, entry, offsetof(struct table_entry, newer)));
    for (size_t offset = 0; offset < offsetof(struct table_entry, hash); offset += sizeof(word))
        store(lowering, entry, offset, constant(0));
    store(lowering, entry, TABLE_VALUE, constant(0));
    store(lowering, entry, shape->key_offset[0], key);
    store_u32(lowering, table.ref, offsetof(struct table, count), constant(1));
    store_u32(lowering, table.ref, offsetof(struct table, oldest), entry);
    store_u32(lowering, table.ref, offsetof(struct table, newest), entry);
    store_u32(lowering, table.ref, offsetof(struct table, roots), entry);
    struct exit_edge added = leave_with(lowering, add(lowering, entry, TABLE_VALUE));
    continue_at(lowering, missed);
    return added;
}

void try_removing_last(struct lowering *lowering, struct table_at table, struct operand value,
                       struct block *done) {
    if (!is_worth_inlining(lowering, table))
        return;
    struct block *missed = new_block(lowering);
    jump_if(lowering, NOT_EQUAL, load_u32(lowering, table.ref, offsetof(struct table, count)), constant(1),
            missed);
    jump_if(lowering, ABOVE_EQUAL, value, constant(POOL_FAR), missed);
    struct operand entry = add(lowering, value, -(int64_t)TABLE_VALUE);
    store_u32(lowering, entry, offsetof(struct table_entry, newer),
              load_u32(lowering, table.ref, offsetof(struct table, free_lists)));
    store_u32(lowering, table.ref, offsetof(struct table, free_lists), entry);
    store(lowering, table.ref, offsetof(struct table, count), constant(0));
    store_u32(lowering, table.ref, offsetof(struct table, newest), constant(0));
    store_u32(lowering, table.ref, offsetof(struct table, roots), constant(0));
    jump(lowering, done);
    continue_at(lowering, missed);
}
