/* Chooses the storage of each global and the executor of each handler, from which handlers use which globals
 * while the script runs.
 *
 * User space must never hold a lock that the kernel waits for. So a timer that shares a locked global with
 * kernel handlers also runs as BPF, and closes the gate while it runs. */
#include "compiler/plan/plan.h"

#include <sys/param.h>

/* The enum access bits of one global. `by_kernel` and `by_session` cover the handlers that can run at the
 * same time as others, and `by_any` covers all handlers. */
struct usage {
    unsigned by_kernel, by_session, by_any;
};

static bool runs_alone(const struct handler *handler) {
    enum event_kind kind = handler_event(handler)->kind;
    return kind == EVENT_BEGIN || kind == EVENT_END || kind == EVENT_ERROR || kind == EVENT_NEVER ||
           visits_threads(kind);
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
    if (!(usage.by_kernel & (ACCESS_CHANGE | ACCESS_SORT)))
        return STORAGE_GATED;
    /* Deltas do not suit a script that goes on when an array is full. They reveal a full array only at the
     * next merge, and cannot tell a wrapping array which element is the oldest. */
    bool goes_on_when_full = global->declaration->wraps || (usage.by_kernel & ACCESS_IN_TRY) ||
                             plan->options->suppress_handler_errors || plan->options->limits.MAXERRORS;
    bool can_fill = global->key_count && capacity_of(plan, global);
    bool only_adds = (usage.by_kernel & ~(unsigned)ACCESS_IN_TRY) == ACCESS_ACCUMULATE;
    return only_adds && !(can_fill && goes_on_when_full) ? STORAGE_DELTAS : STORAGE_SHARED;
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
        unsigned while_running = usage[(*global)->index].by_kernel | usage[(*global)->index].by_session;
        storage->stays_zero = !(while_running & (ACCESS_ACCUMULATE | ACCESS_MAY_SET));
        storage->stays_nonzero = !(while_running & (ACCESS_ACCUMULATE | ACCESS_DELETE | ACCESS_MAY_CLEAR));
        storage->is_walked = usage[(*global)->index].by_any & ACCESS_WALK;
        storage->is_constant = storage->class == STORAGE_PLAIN &&
                               !(usage[(*global)->index].by_any & ACCESS_CHANGE) &&
                               !plan->options->unoptimized;
    }
}

/* Whether the handler uses a global of this storage class in one of the ways in `access`. If `access` is 0,
 * any use counts. */
static bool uses_class(const struct plan *plan, const struct handler *handler, enum storage_class class,
                       unsigned access) {
    vector_each (use, &handler->function->effects.globals)
        if (plan->storage[use->global->index].class == class && (!access || use->access & access))
            return true;
    return false;
}

static enum locking choose_locking(const struct plan *plan, const struct handler *handler) {
    const struct handler_plan *own = &plan->handlers[handler->index];
    if (own->group)
        return own->group->is_sharded ? LOCKS_SHARD : LOCKS_GROUP;
    if (own->is_kernel_event)
        return uses_class(plan, handler, STORAGE_GATED, 0) ? PASSES_GATE : LOCKS_NOTHING;
    bool meets_kernel_handlers = uses_class(plan, handler, STORAGE_SHARED, 0) ||
                                 uses_class(plan, handler, STORAGE_SHARDED, 0) ||
                                 uses_class(plan, handler, STORAGE_GATED, ACCESS_CHANGE);
    return meets_kernel_handlers && !runs_alone(handler) ? CLOSES_GATE : LOCKS_NOTHING;
}

static void choose_executor(struct plan *plan, const struct handler *handler) {
    struct handler_plan *own = &plan->handlers[handler->index];
    bool may_choose = !(handler->function->effects.traits & TRAIT_NEEDS_USER_SPACE) &&
                      !visits_threads(handler_event(handler)->kind);
    own->locking = choose_locking(plan, handler);
    own->runs_as_bpf =
        own->is_kernel_event || own->locking || (plan->options->executor == EXECUTOR_BPF && may_choose);
    own->reads_totals = !own->is_kernel_event && uses_class(plan, handler, STORAGE_DELTAS, 0);
    vector_each (use, &handler->function->effects.globals) {
        struct storage *storage = &plan->storage[use->global->index];
        storage->is_merged_in_bpf |= own->locking == CLOSES_GATE;
        storage->is_seen_by_bpf |=
            own->runs_as_bpf && !(own->is_kernel_event && storage->class == STORAGE_DELTAS);
    }
}

/* Returns how many IR instructions may be copied for deferred hits. Each handler that may have to run those
 * hits gets its own copy of the code, and the verifier walks every copy. */
static size_t deferral_room(const struct plan *plan) {
    enum {
        MOST_IN_ONE_PROGRAM = 6000,
        MOST_IN_ALL = 300000,
    };
    size_t runners = 1;
    vector_each (handler, &plan->model->handlers)
        runners += plan->handlers[(*handler)->index].locking != LOCKS_NOTHING;
    return MIN(MOST_IN_ONE_PROGRAM, MOST_IN_ALL / runners);
}

void make_plan(struct plan *plan) {
    const struct model *model = plan->model;
    heap_open(&plan->heap, plan->arena);
    plan->storage = arena_array(plan->arena, struct storage, model->globals.count);
    plan->handlers = arena_array(plan->arena, struct handler_plan, model->handlers.count);
    choose_classes(plan);
    assign_locks(plan);
    vector_each (handler, &model->handlers) {
        choose_executor(plan, *handler);
        plan_preemption(plan, *handler);
    }
    plan->deferral_room = deferral_room(plan);
    count_slots(plan);
    lay_out_globals(plan);
}

unsigned add_fault_location(struct plan *plan, struct location location) {
    vector_push(plan->arena, &plan->program->fault_locations, location);
    return (unsigned)plan->program->fault_locations.count - 1;
}
