/* Assigns locks to globals.
 *
 * Globals that one kernel handler uses together form a group with one lock. So a handler takes a single lock,
 * and there is no lock order to get wrong.
 *
 * If a group has only arrays, and each of its handlers uses only one key in a hit, the group is split into
 * shards by that key. Each shard has its own lock. */
#include "compiler/plan/keys.h"

enum {
    MOST_SHARDED_ARRAYS = 64
};

static unsigned leader_of(unsigned *leaders, unsigned global) {
    while (leaders[global] != global)
        global = leaders[global] = leaders[leaders[global]];
    return global;
}

/* Joins the handler's shared globals into one set of the union-find structure `leaders`. Returns the set's
 * leader, or -1 if the handler needs no lock. */
static long join_globals(const struct plan *plan, const struct handler *handler, unsigned *leaders) {
    long joined = -1;
    vector_each (use, &handler->function->effects.globals) {
        if (!plan->handlers[handler->index].is_kernel_event ||
            plan->storage[use->global->index].class != STORAGE_SHARED)
            continue;
        unsigned leader = leader_of(leaders, use->global->index);
        joined = joined < 0 ? leader : joined;
        leaders[leader] = (unsigned)joined;
    }
    return joined;
}

static void form_groups(struct plan *plan) {
    const struct model *model = plan->model;
    unsigned *leaders = arena_array(plan->arena, unsigned, model->globals.count);
    for (unsigned i = 0; i < model->globals.count; i++)
        leaders[i] = i;
    vector_each (handler, &model->handlers)
        join_globals(plan, *handler, leaders);
    vector_each (global, &model->globals) {
        struct storage *storage = &plan->storage[(*global)->index];
        if (storage->class != STORAGE_SHARED)
            continue;
        struct lock_group **group = &plan->storage[leader_of(leaders, (*global)->index)].group;
        if (!*group) {
            *group = arena_new(plan->arena, struct lock_group);
            vector_push(plan->arena, &plan->groups, *group);
            (*group)->number = (unsigned)plan->groups.count;
        }
        storage->group = *group;
        vector_push(plan->arena, &(*group)->globals, *global);
    }
    vector_each (handler, &model->handlers) {
        long leader = join_globals(plan, *handler, leaders);
        if (leader < 0)
            continue;
        struct lock_group *group = plan->storage[leader].group;
        plan->handlers[(*handler)->index].group = group;
        vector_push(plan->arena, &group->handlers, *handler);
    }
}

/* Only arrays can be sharded. A wrapping array cannot, because finding its oldest element needs one lock for
 * the whole array. */
static bool may_be_sharded(const struct plan *plan, const struct lock_group *group) {
    vector_each (global, &group->globals)
        if (!(*global)->key_count || (*global)->declaration->wraps)
            return false;
    return !plan->options->unoptimized && group->globals.count <= MOST_SHARDED_ARRAYS;
}

static bool fits_columns(const struct lock_group *group, const struct common_key *key,
                         const unsigned *columns) {
    for (size_t i = 0; i < group->globals.count; i++)
        if (!(columns[i] & key->columns[i]))
            return false;
    return true;
}

/* Ranks a key. A thread id is best, because no other thread wants that shard. A literal is worst, because
 * every hit would use the same shard. On a tie choose_key() takes the later key, which tends to have more
 * values, as in [pid(), request]. */
static int merit_of(const struct common_key *key) {
    return key->is_thread - key->is_literal;
}

/* Returns the best of a handler's keys that fits `columns`, and narrows `columns` to that key. Returns NULL
 * if none fits. */
static const struct common_key *choose_key(const struct lock_group *group, const common_key_list *keys,
                                           unsigned *columns) {
    const struct common_key *best = NULL;
    vector_each (key, keys)
        if (fits_columns(group, key, columns) && (!best || merit_of(key) >= merit_of(best)))
            best = key;
    for (size_t i = 0; best && i < group->globals.count; i++)
        columns[i] &= best->columns[i];
    return best;
}

static void try_sharding(struct plan *plan, struct lock_group *group, struct arena *scratch) {
    size_t count = group->handlers.count;
    common_key_list *offers = arena_array(scratch, common_key_list, count);
    const struct common_key **chosen = arena_array(scratch, const struct common_key *, count);
    unsigned columns[MOST_SHARDED_ARRAYS];
    for (size_t i = 0; i < group->globals.count; i++)
        columns[i] = (1U << group->globals.items[i]->key_count) - 1;
    for (size_t i = 0; i < count; i++)
        if (!(offers[i] = find_common_keys(scratch, plan, group, group->handlers.items[i])).count)
            return;
    /* The handlers with the fewest possible keys choose first. */
    for (size_t choices = 1; choices <= MAX_KEYS; choices++)
        for (size_t i = 0; i < count; i++)
            if (offers[i].count == choices && !(chosen[i] = choose_key(group, &offers[i], columns)))
                return;

    group->is_sharded = true;
    for (size_t i = 0; i < count; i++) {
        struct handler_plan *own = &plan->handlers[group->handlers.items[i]->index];
        group->is_by_thread |= chosen[i]->is_thread;
        own->early_key = chosen[i]->early_key;
        own->rereads_key = chosen[i]->rereads;
    }
    for (size_t i = 0; i < group->globals.count; i++) {
        struct storage *storage = &plan->storage[group->globals.items[i]->index];
        storage->class = STORAGE_SHARDED;
        storage->lock_column = (unsigned)__builtin_ctz(columns[i]);
    }
}

void assign_locks(struct plan *plan) {
    form_groups(plan);
    vector_each (group, &plan->groups) {
        struct arena scratch = {0};
        if (may_be_sharded(plan, *group))
            try_sharding(plan, *group, &scratch);
        arena_free(&scratch);
    }
}
