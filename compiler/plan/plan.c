/* Storage and executors are chosen together, from who touches what while the script runs.
 *
 * User space never holds a lock that the kernel waits for, so a timer that shares a locked global with
 * kernel handlers runs as BPF too. Globals that one handler uses together share one lock: a handler then
 * takes a single lock, and there is no order of locking to get wrong. */
#include "compiler/plan/plan.h"

/* How the handlers that run between begin and end use a global. */
struct usage {
    unsigned by_kernel, by_session, by_any;
};

static bool runs_alone(const struct handler *handler) {
    enum event_kind kind = handler_event(handler)->kind;
    return kind == EVENT_BEGIN || kind == EVENT_END || kind == EVENT_ERROR || kind == EVENT_NEVER;
}

static enum storage_class choose_class(const struct plan *plan, const struct variable *global,
                                       struct usage usage) {
    if (global->is_per_hit && !global->key_count && global->type != TYPE_STATISTIC)
        return STORAGE_PER_HIT;
    if (!usage.by_kernel)
        return STORAGE_PLAIN;
    if (plan->options->unoptimized)
        return STORAGE_SHARED;
    if (!((usage.by_kernel | usage.by_session) & ACCESS_CHANGE) && !(usage.by_kernel & ACCESS_SORT))
        return STORAGE_PLAIN;
    /* Deltas reveal a full array late, and cannot say which element is the oldest. */
    bool goes_on_when_full = global->declaration->wraps || plan->options->suppress_handler_errors ||
                             plan->options->limits.MAXERRORS;
    unsigned access = global->key_count ? usage.by_kernel : usage.by_kernel & ~(unsigned)ACCESS_IN_TRY;
    return access == ACCESS_ACCUMULATE && !(global->key_count && goes_on_when_full) ? STORAGE_DELTAS
                                                                                    : STORAGE_SHARED;
}

static void choose_classes(struct plan *plan) {
    const struct model *model = plan->model;
    struct usage *usage = arena_array(plan->arena, struct usage, model->globals.count);
    vector_each (handler, &model->handlers) {
        bool is_kernel_event = event_traits[handler_event(*handler)->kind].site_source != SITE_FROM_SESSION;
        plan->handlers[(*handler)->index].is_kernel_event = is_kernel_event;
        vector_each (use, &(*handler)->function->effects.globals) {
            struct usage *own = &usage[use->global->index];
            own->by_any |= use->access;
            if (!runs_alone(*handler))
                *(is_kernel_event ? &own->by_kernel : &own->by_session) |= use->access;
        }
    }
    vector_each (global, &model->globals) {
        struct storage *storage = &plan->storage[(*global)->index];
        storage->class = choose_class(plan, *global, usage[(*global)->index]);
        storage->is_constant = storage->class == STORAGE_PLAIN &&
                               !(usage[(*global)->index].by_any & ACCESS_CHANGE) &&
                               !plan->options->unoptimized;
    }
}

static bool uses_class(const struct plan *plan, const struct handler *handler, enum storage_class class) {
    vector_each (use, &handler->function->effects.globals)
        if (plan->storage[use->global->index].class == class)
            return true;
    return false;
}

/* A timer that takes a lock would see its deltas as of an earlier moment than its shared globals. */
static bool share_mixed_deltas(struct plan *plan) {
    bool changed = false;
    vector_each (handler, &plan->model->handlers) {
        if (plan->handlers[(*handler)->index].is_kernel_event || runs_alone(*handler) ||
            !uses_class(plan, *handler, STORAGE_SHARED))
            continue;
        vector_each (use, &(*handler)->function->effects.globals) {
            struct storage *storage = &plan->storage[use->global->index];
            changed |= storage->class == STORAGE_DELTAS;
            storage->class = storage->class == STORAGE_DELTAS ? STORAGE_SHARED : storage->class;
        }
    }
    return changed;
}

static unsigned group_of(unsigned *groups, unsigned global) {
    while (groups[global] != global)
        global = groups[global] = groups[groups[global]];
    return global;
}

/* Joins the groups of the handler's shared globals. Returns the joined one, or -1 if it needs no lock. */
static long join_groups(const struct plan *plan, const struct handler *handler, unsigned *groups) {
    long joined = -1;
    vector_each (use, &handler->function->effects.globals) {
        if (runs_alone(handler) || plan->storage[use->global->index].class != STORAGE_SHARED)
            continue;
        unsigned group = group_of(groups, use->global->index);
        joined = joined < 0 ? group : joined;
        groups[group] = (unsigned)joined;
    }
    return joined;
}

static void assign_locks(struct plan *plan) {
    const struct model *model = plan->model;
    unsigned *groups = arena_array(plan->arena, unsigned, model->globals.count);
    word *locks = arena_array(plan->arena, word, model->globals.count);
    for (unsigned i = 0; i < model->globals.count; i++)
        groups[i] = i;
    vector_each (handler, &model->handlers)
        join_groups(plan, *handler, groups);
    vector_each (handler, &model->handlers) {
        long group = join_groups(plan, *handler, groups);
        if (group >= 0 && !locks[group])
            locks[group] = heap_add_zeroes(&plan->heap, sizeof(word));
        plan->handlers[(*handler)->index].lock = group >= 0 ? locks[group] : 0;
    }
}

void make_plan(struct plan *plan) {
    const struct model *model = plan->model;
    heap_open(&plan->heap, plan->arena);
    plan->storage = arena_array(plan->arena, struct storage, model->globals.count);
    plan->handlers = arena_array(plan->arena, struct handler_plan, model->handlers.count);
    choose_classes(plan);
    while (share_mixed_deltas(plan))
        continue;
    assign_locks(plan);
    vector_each (handler, &model->handlers) {
        struct handler_plan *own = &plan->handlers[(*handler)->index];
        bool may_choose = !((*handler)->function->effects.traits & TRAIT_NEEDS_USER_SPACE);
        own->runs_as_bpf =
            own->is_kernel_event || own->lock || (plan->options->executor == EXECUTOR_BPF && may_choose);
        own->reads_totals = !own->is_kernel_event && uses_class(plan, *handler, STORAGE_DELTAS);
    }
    lay_out_globals(plan);
}

unsigned add_place(struct plan *plan, struct location location) {
    vector_push(plan->arena, &plan->program->places, location);
    return (unsigned)plan->program->places.count - 1;
}
