/* Lowers a whole handler: how it starts, the ways in which it ends, and the passes that follow. */
#include "compiler/lower/lower.h"
#include "compiler/abi/frames.h"
#include "compiler/abi/tally.h"
#include "compiler/ir/passes.h"
#include "compiler/lower/lowering.h"

#include <sys/param.h>

/* Each such region is a function in the BPF programs that run deferred hits, and the kernel allows 256
 * functions in a program. */
enum {
    MOST_DEFERRED_REGIONS = 24
};

static void add_per_hit(struct lowering *lowering, const struct variable *global) {
    struct local *local = local_of(lowering, global);
    if (!local || local->number)
        return;
    *local = new_local(lowering, global);
    move(lowering, local->number, initial_value(lowering, global));
}

static bool times_hits(const struct lowering *lowering) {
    return lowering->plan->options->times_handlers || lowering->plan->options->has_monitor_keys;
}

/* Whether --monitor can switch the handler off. The probes of tapsets keep running, as they track state. */
static bool has_switch(const struct lowering *lowering) {
    const struct handler *handler = lowering->source;
    return lowering->plan->options->has_monitor_keys && !handler->exit && !handler->is_assistant &&
           !handler->has_judge && !is_library_location(handler->sites.items[0].location) &&
           (lowering->own_plan->is_kernel_event || handler_event(handler)->kind == EVENT_TIMER);
}

static void add_tally(struct lowering *lowering) {
    struct plan *plan = lowering->plan;
    const struct handler *handler = lowering->source;
    const struct expansion *first = handler->sites.items;
    size_t slots = times_hits(lowering) ? plan->slot_count + 1 : 0;
    lowering->ir->tally =
        heap_add_zeroes(&plan->heap, sizeof(struct tally) + slots * sizeof(struct statistic));
    if (!prints_unread_globals(handler) && !handler->is_assistant &&
        handler_event(handler)->kind != EVENT_RESET)
        vector_push(plan->arena, &plan->program->counted_handlers,
                    (struct counted_handler){lowering->ir->tally, first->location, handler->exit != NULL,
                                             has_switch(lowering)});
    if (slots)
        RUN(lowering, tally_start);
}

static void start_handler(struct lowering *lowering) {
    const struct limits *limits = &lowering->plan->options->limits;
    const struct effects *effects = &lowering->source->function->effects;
    int64_t interruptible =
        limits->MAXACTION_INTERRUPTIBLE ? limits->MAXACTION_INTERRUPTIBLE : 10 * limits->MAXACTION;
    open_subroutines(lowering);
    open_paging(lowering);
    add_tally(lowering);
    lowering->actions_left = new_register(lowering);
    move(lowering, lowering->actions_left,
         constant(lowering->own_plan->is_kernel_event ? limits->MAXACTION : interruptible));

    for (size_t id = 0; id < ROUTINE_COUNT; id++)
        if ((routines[id].flags & ROUTINE_STABLE) && routines[id].signature[0] == 's')
            lowering->stable_buffers[id] = new_string_buffer(
                lowering, routines[id].bound ? (unsigned)routines[id].bound : string_limit(lowering));
    lowering->stack_buffer = new_buffer(lowering, MOST_KERNEL_FRAMES * sizeof(word));
    vector_each (use, &effects->globals)
        add_per_hit(lowering, use->global);
    vector_each (value, &lowering->source->entry_values)
        add_per_hit(lowering, *value);
    if (effects->traits & TRAIT_READS_GROUPS)
        store(lowering, SLOT_FIELD(match_work), 0, constant(0));
    open_locking(lowering);
}

/* In a confined run, ends the hit if the current task is outside the cgroup. This needs no slot. */
static void test_current_task(struct lowering *lowering) {
    const struct target_cgroup *cgroup = &lowering->plan->options->cgroup;
    if (lowering->source->tests_current_task && handler_event(lowering->source)->kind != EVENT_TIMER)
        jump_if(lowering, NOT_EQUAL, ASK(lowering, ancestor_cgroup, constant(cgroup->level)),
                constant((int64_t)cgroup->id), lowering->finish);
}

/* Adds one ending of the handler. It sends the output before it unlocks, so that output has the order in
 * which the handlers ran. */
static void add_ending(struct lowering *lowering, struct block *block, unsigned duties, bool is_skipped) {
    lowering->block = block;
    if (duties & ENDING_SENDS) {
        struct block *sent = new_block(lowering);
        jump_if(lowering, EQUAL, load(lowering, SLOT_FIELD(record_length), 0), constant(0), sent);
        if (lowering->plan->options->format == FORMAT_PERFETTO && lowering->own_plan->is_kernel_event)
            RUN(lowering, record_stamp);
        RUN(lowering, record_send);
        continue_at(lowering, sent);
    }
    if (duties & ENDING_UNLOCKS)
        release_lock(lowering);
    /* A skipped timer is not counted, because the session runs it again. */
    if (is_skipped && lowering->own_plan->is_kernel_event)
        RUN(lowering, tally_skipped, constant((int64_t)lowering->ir->tally));
    if (!is_skipped && times_hits(lowering))
        RUN(lowering, tally_handled, constant((int64_t)lowering->ir->tally));
    end_block(lowering, (struct instruction){.opcode = IR_EXIT, .operands = {constant(is_skipped)}}, NULL,
              NULL);
}

static void add_endings(struct lowering *lowering) {
    struct ir_handler *ir = lowering->ir;
    lowering->block = ir->overrun = new_block(lowering);
    raise_fault(lowering, lowering->source->function->location,
                "the handler ran for 8 million steps, which is all that the kernel allows",
                (struct operand){0});
    continue_at(lowering, lowering->uncaught);
    RUN(lowering, report_fault);
    jump(lowering, lowering->finish);
    for (unsigned duties = 0; duties < ENDING_COUNT; duties++) {
        ir->endings[duties] = duties == ENDING_COUNT - 1 ? lowering->finish : new_block(lowering);
        add_ending(lowering, ir->endings[duties], duties, false);
    }
    lowering->block = lowering->skip; /* even if unreached so far: a subroutine may jump here */
    store(lowering, SLOT_FIELD(record_length), 0, constant(0));
    store(lowering, SLOT_FIELD(record_parts), 0, constant(0));
    add_ending(lowering, lowering->block, ENDING_UNLOCKS, true);
}

/* Whether the handler can interrupt the owner of its lock, and may be deferred. Handlers of system calls and
 * uprobes run only in task context. The entry handler for @entry is never deferred, because its return
 * handler could then run first. */
static bool can_interrupt(const struct plan *plan, const struct handler *handler) {
    enum event_kind kind = handler_event(handler)->kind;
    const struct handler_plan *own = &plan->handlers[handler->index];
    return own->is_kernel_event && own->locking && !handler->exit && kind != EVENT_SYSCALL_ENTER &&
           kind != EVENT_SYSCALL_EXIT && kind != EVENT_UPROBE && kind != EVENT_URETPROBE;
}

/* Whether to time the handler for the overload check. A short handler without a loop costs about as much as
 * its probe, so timing it would only add overhead. If the user sets one of the STP_OVERLOAD limits, every
 * kernel handler is timed. */
static bool is_metered(const struct plan *plan, const struct ir_handler *ir) {
    const struct options *options = plan->options;
    if (options->allows_overload || !plan->handlers[ir->source->index].is_kernel_event)
        return false;
    return options->given.STP_OVERLOAD_INTERVAL || options->given.STP_OVERLOAD_THRESHOLD || !is_cheap(ir);
}

/* Reserves pool memory for the elements that a handler's loops may insert. User space refills the pool
 * between hits, and during a hit only if that runs for long. So the memory must be there before the hit
 * starts. */
static void reserve_for_loops(const struct lowering *lowering) {
    struct plan *plan = lowering->plan;
    size_t bytes = 0;
    vector_each (use, &lowering->source->function->effects.globals) {
        const struct storage *storage = storage_of(lowering, use->global);
        const struct table_shape *shape = storage->shape.layout;
        size_t page = storage->sketch && (use->access & ACCESS_ACCUMULATE) ? sizeof(struct sketch_page) : 0;
        bytes += SKETCH_MOST_PAGES * page;
        if (!shape || !(use->access & (ACCESS_WRITE | ACCESS_ACCUMULATE)))
            continue;
        int64_t count = shape->capacity ? shape->capacity : plan->options->limits.MAXMAPENTRIES;
        if (lowering->own_plan->is_kernel_event)
            count = MIN(count, plan->options->limits.MAXACTION);
        bytes += (size_t)count * (shape->entry_sizes[ENTRY_SIZE_COUNT - 1] + page);
    }
    plan->program->pool_reserve = MAX(plan->program->pool_reserve, MIN(bytes, HEAP_MAX_SIZE));
}

static void run_passes(struct plan *plan, struct ir_handler *ir) {
    struct arena *arena = plan->arena;
    bool optimizes = !plan->options->unoptimized;
    order_blocks(arena, ir);
    if (optimizes)
        simplify(arena, ir, false);
    trim_endings(arena, ir);
    if (optimizes)
        simplify(arena, ir, true);
    trim_stages(arena, ir);
    divide_regions(ir);
    share_stable_values(arena, ir);
    if (optimizes)
        forward_copies(arena, ir);
    ir->is_metered = is_metered(plan, ir);
    if (can_interrupt(plan, ir->source) && plan->deferred_regions < MOST_DEFERRED_REGIONS &&
        add_deferral(arena, ir, &plan->deferral_room)) {
        ir->first_deferred_state = MACHINE_FIRST_STATE + plan->deferred_states;
        plan->deferred_states += ir->blocks.count;
        plan->deferred_regions += ir->region_count - ir->own_region_count;
        vector_push(arena, &plan->deferrable, ir);
    }
    find_liveness(arena, ir);
    assign_homes(arena, ir);
}

struct ir_handler *lower_handler(struct plan *plan, const struct handler *handler) {
    struct ir_handler *ir = arena_new(plan->arena, struct ir_handler);
    struct activation outermost = {.function = handler->function};
    struct lowering lowering = {
        .plan = plan,
        .arena = plan->arena,
        .source = handler,
        .own_plan = &plan->handlers[handler->index],
        .ir = ir,
        .activation = &outermost,
        .called_from = handler->function->used_at,
    };
    ir->source = handler;
    ir->entry = lowering.block = new_block(&lowering);
    lowering.catcher.block = lowering.uncaught = new_block(&lowering);
    lowering.finish = new_block(&lowering);
    lowering.skip = new_block(&lowering);

    start_handler(&lowering);
    await_tick(&lowering);
    start_watching(&lowering);
    test_current_task(&lowering);
    if (handler->notes_handovers)
        shape_for_entry_values(plan, sizeof(word));
    if (handler->entry)
        take_entry_values(&lowering);
    if (has_switch(&lowering))
        jump_if(&lowering, NOT_EQUAL,
                load(&lowering, constant((int64_t)ir->tally), offsetof(struct tally, is_off)),
                constant(false), lowering.finish);
    allow_restart(&lowering);
    lower_body(&lowering, (struct activation){.function = handler->function}, NULL);
    if (handler->exit)
        save_entry_values(&lowering);
    jump(&lowering, lowering.finish);
    add_endings(&lowering);
    add_restart(&lowering);
    lower_subroutines(&lowering);
    ir->buffers_size = lowering.buffers_peak;

    run_passes(plan, ir);
    ir->can_restart = has_restart(ir);
    if (ir->buffers_offset > INT16_MAX)
        refuse(&lowering, handler->function->location, "this handler has too many variables in use at once");
    if (lowering.own_plan->runs_as_bpf) {
        plan->hit_bytes = MAX(plan->hit_bytes, lowering.hit_bytes);
        if (has_loop(ir))
            reserve_for_loops(&lowering);
    }
    plan->slot_bytes = MAX(plan->slot_bytes, ir->buffers_offset + ir->buffers_size);
    return ir;
}
