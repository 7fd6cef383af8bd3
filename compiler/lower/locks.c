/* Lowers the taking and releasing of a handler's lock (compiler/abi/locks.h).
 *
 * A handler takes the lock before it changes anything, even a delta. So a hit that does not get the lock has
 * had no effect. */
#include "compiler/lower/lowering.h"

static struct operand index_of_key(struct lowering *lowering, const struct lock_group *group,
                                   struct operand key, enum value_type type) {
    if (type == TYPE_STRING)
        key = ASK(lowering, text_hash, key);
    if (type == TYPE_STRING || group->is_by_thread)
        return compute(lowering, AND, key, constant((INT64_C(1) << group->index_bits) - 1));
    return compute(lowering, SHIFT_RIGHT_UNSIGNED, hash_of_long(lowering, key),
                   constant(64 - group->index_bits));
}

/* Tests whether the handler holds its lock, and returns the block for when it does. Lowering continues on the
 * path where it does not. Where trim_endings() knows the outcome, it removes the test, or all the code up to
 * end_taking(). */
static struct block *begin_taking(struct lowering *lowering) {
    struct block *missing = new_block(lowering);
    struct block *held = new_block(lowering);
    struct operand lock = load(lowering, SLOT_FIELD(globals.lock), 0);
    if (lowering->block)
        lowering->block->tests_lock = true;
    branch(lowering, NOT_EQUAL, lock, constant(0), held, missing);
    continue_at(lowering, missing);
    return held;
}

static void end_taking(struct lowering *lowering, struct operand is_taken, struct block *held) {
    branch(lowering, NOT_EQUAL, is_taken, constant(0), held, lowering->skip);
    continue_at(lowering, held);
    emit(lowering, (struct instruction){.opcode = IR_HOLDS_LOCK});
}

static struct operand tally_of(const struct lowering *lowering) {
    return constant((int64_t)lowering->ir->tally);
}

static struct operand claim_shard(struct lowering *lowering, struct operand key, enum value_type type) {
    const struct lock_group *group = lowering->own_plan->group;
    if (lowering->locked_key)
        move(lowering, lowering->locked_key, key);
    return ASK(lowering, shard_claim, constant((int64_t)group->ref), index_of_key(lowering, group, key, type),
               tally_of(lowering));
}

/* Evaluates handler_plan.early_key. If the key cannot be read, any shard will do: the script gets the error
 * later, where it reads the key itself. */
static struct operand lower_early_key(struct lowering *lowering) {
    const struct node *key = lowering->own_plan->early_key;
    struct activation *activation = lowering->activation;
    struct catcher catcher = lowering->catcher;
    struct block *unread = new_block(lowering);
    struct exit_edge edges[2] = {0};
    lowering->activation = &(struct activation){
        .function = lowering->source->function, .locals = lowering->handler_locals, .branch_depth = 1};
    lowering->catcher = (struct catcher){unread, true};
    edges[0] = leave_with(lowering, lower_value(lowering, key));
    lowering->activation = activation;
    lowering->catcher = catcher;
    if (continue_at(lowering, unread)) {
        if (lowering->has_unread_key)
            move(lowering, lowering->has_unread_key, constant(true));
        edges[1] = leave_with(lowering, constant(0));
    }
    return join_edges(lowering, edges, 2);
}

void open_locking(struct lowering *lowering) {
    const struct handler_plan *own = lowering->own_plan;
    if (own->rereads_key)
        move(lowering, lowering->locked_key = new_register(lowering), constant(0));
    if (own->rereads_key && own->early_key)
        move(lowering, lowering->has_unread_key = new_register(lowering), constant(false));
    if (own->locking != CLOSES_GATE)
        return;
    int64_t half_size = own->reads_totals ? (int64_t)lowering->plan->program->delta_half_size : 0;
    end_taking(lowering, ASK(lowering, gate_close, constant(half_size)), new_block(lowering));
    merge_deltas(lowering);
}

/* Nothing is needed for a sharded handler without an early key. It either holds its lock already, or only
 * adds to deltas from here on. */
void take_lock(struct lowering *lowering) {
    const struct handler_plan *own = lowering->own_plan;
    if (own->locking == LOCKS_NOTHING || own->locking == CLOSES_GATE ||
        (own->locking == LOCKS_SHARD && !own->early_key))
        return;
    struct block *held = begin_taking(lowering);
    struct operand is_taken =
        own->locking == PASSES_GATE ? ASK(lowering, gate_pass, tally_of(lowering))
        : own->locking == LOCKS_GROUP
            ? ASK(lowering, lock_acquire, constant((int64_t)own->group->ref), tally_of(lowering))
            : claim_shard(lowering, lower_early_key(lowering), own->early_key->type);
    end_taking(lowering, is_taken, held);
}

struct operand reach_shard(struct lowering *lowering, const struct variable *array, struct operand *key,
                           enum search search) {
    const struct storage *storage = storage_of(lowering, array);
    enum value_type type = array->keys[storage->lock_column].type;
    if (!lowering->own_plan->is_kernel_event)
        return ASK(lowering, shard_visit, constant((int64_t)storage->group->ref),
                   index_of_key(lowering, storage->group, *key, type), constant(search == INSERT));
    struct block *held = begin_taking(lowering);
    end_taking(lowering, claim_shard(lowering, *key, type), held);
    if (lowering->has_unread_key)
        raise_if(lowering, NOT_EQUAL, in_register(lowering->has_unread_key), constant(false), array->location,
                 "the key of this array could not be read a moment earlier", (struct operand){0});
    if (lowering->locked_key)
        *key = in_register(lowering->locked_key);
    return load(lowering, SLOT_FIELD(globals.shard), 0);
}

void release_lock(struct lowering *lowering) {
    enum locking locking = lowering->own_plan->locking;
    if (locking == LOCKS_NOTHING)
        return;
    struct block *unlocked = new_block(lowering);
    struct operand lock = load(lowering, SLOT_FIELD(globals.lock), 0);
    if (lowering->block)
        lowering->block->tests_lock = locking != CLOSES_GATE;
    jump_if(lowering, EQUAL, lock, constant(0), unlocked);
    if (locking == CLOSES_GATE && lowering->plan->largest_shard)
        RUN(lowering, shard_leave);
    if (locking == LOCKS_SHARD)
        RUN(lowering, shard_release);
    else
        RUN(lowering, globals_release);
    continue_at(lowering, unlocked);
}
