/* Lowers a whole handler: how it starts, the ways in which it ends, and the passes that follow. */
#include "compiler/lower/lower.h"
#include "compiler/abi/tally.h"
#include "compiler/ir/passes.h"
#include "compiler/lower/lowering.h"

#include <sys/param.h>

static void add_per_hit(struct lowering *lowering, const struct variable *global) {
    struct local *local = local_of(lowering, global);
    if (!local || local->number)
        return;
    *local = new_local(lowering, global);
    move(lowering, local->number, initial_value(lowering, global));
}

static void add_tally(struct lowering *lowering) {
    struct plan *plan = lowering->plan;
    const struct handler *handler = lowering->source;
    const struct expansion *first = handler->sites.items;
    size_t slots = plan->options->times_handlers ? plan->cpu_count * SLOTS_PER_CPU + 1 : 0;
    lowering->ir->tally =
        heap_add_zeroes(&plan->heap, sizeof(struct tally) + slots * sizeof(struct statistic));
    if (!prints_unread_globals(handler) && !handler->only_counts_misses)
        vector_push(plan->arena, &plan->program->counted_handlers,
                    (struct counted_handler){lowering->ir->tally, first->location, handler->exit != NULL});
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
    lowering->per_hit = arena_array(lowering->arena, struct local, lowering->plan->model->globals.count);
    vector_each (use, &effects->globals)
        add_per_hit(lowering, use->global);
    vector_each (value, &lowering->source->entry_values)
        add_per_hit(lowering, *value);
    if (effects->traits & TRAIT_READS_GROUPS)
        store(lowering, SLOT_FIELD(match_work), 0, constant(0));
    /* The session tries a skipped timer again, so it must not have done anything yet. */
    if (!lowering->own_plan->is_kernel_event)
        take_lock(lowering);
}

static size_t size_of_entry_values(const struct lowering *lowering, const struct handler *handler) {
    size_t size = 0;
    vector_each (value, &handler->entry_values)
        size += storage_of(lowering, *value)->value_size;
    return size;
}

static void set_entry_key(struct lowering *lowering, const struct handler *exit) {
    struct operand frame = lower_value(lowering, lowering->source->frame_key);
    struct operand ids =
        emit_value(lowering, (struct instruction){.opcode = IR_STABLE, .immediate = ROUTINE_pid_and_tid});
    if (exit->sites.items[0].site->call_changes_thread)
        ids = compute(lowering, SHIFT_RIGHT, ids, constant(32));
    struct operand thread = compute(lowering, SHIFT_LEFT, ids, constant(32));
    store(lowering, SLOT_FIELD(entry_key.frame), 0, frame);
    store(lowering, SLOT_FIELD(entry_key.thread_and_handler), 0, add(lowering, thread, exit->index));
    store(lowering, SLOT_FIELD(entry_key.site), 0,
          exit->sites.count > 1 ? emit_value(lowering, (struct instruction){.opcode = IR_SITE})
                                : constant(0));
}

/* The map's values have the size of the largest set, so what lies behind a smaller one is saved too. */
static void pass_entry_values(struct lowering *lowering, bool is_saving) {
    const struct handler *exit = is_saving ? lowering->source->exit : lowering->source;
    struct program *program = lowering->plan->program;
    size_t size = size_of_entry_values(lowering, exit);
    if (size > HEAP_SLACK / 2)
        refuse(lowering, exit->function->location,
               "the values that this probe keeps from a call's entry are too large");
    program->entry_values_size = MAX(program->entry_values_size, size);
    program->entry_values_capacity = (size_t)lowering->plan->options->limits.KRETACTIVE;
    struct operand values = buffer_ref(lowering, new_buffer(lowering, size));
    set_entry_key(lowering, exit);
    /* A call that began before the probes were armed has no values, and its return is not reported. */
    if (!is_saving && exit->sites.items[0].site->is_within_call)
        RUN(lowering, entry_values_copy, values, constant((int64_t)size));
    else if (!is_saving)
        jump_if(lowering, EQUAL, ASK(lowering, entry_values_take, values, constant((int64_t)size)),
                constant(0), lowering->finish);
    if (!is_saving && !exit->sites.items[0].site->is_within_call)
        lowering->taken_entry_values = values;
    size_t offset = 0;
    vector_each (item, &exit->entry_values) {
        unsigned number = local_of(lowering, *item)->number;
        struct operand place = add(lowering, values, (int64_t)offset);
        if (!is_saving)
            move(lowering, number, (*item)->type == TYPE_STRING ? place : load(lowering, place, 0));
        else if ((*item)->type == TYPE_STRING)
            RUN(lowering, string_assign, sink_at(lowering, place, (*item)->bound), in_register(number));
        else
            store(lowering, place, 0, in_register(number));
        offset += storage_of(lowering, *item)->value_size;
    }
    if (is_saving)
        RUN(lowering, entry_values_save, values);
}

/* Output leaves before the lock is free, so that it has the order in which handlers ran. */
static void add_ending(struct lowering *lowering, struct block *block, unsigned duties, bool is_skipped) {
    lowering->block = block;
    if (duties & ENDING_SENDS) {
        struct block *sent = new_block(lowering);
        jump_if(lowering, EQUAL, load(lowering, SLOT_FIELD(record_length), 0), constant(0), sent);
        RUN(lowering, record_send);
        continue_at(lowering, sent);
    }
    if (duties & ENDING_UNLOCKS)
        release_lock(lowering);
    /* The session runs a skipped timer again. */
    if (is_skipped && lowering->own_plan->is_kernel_event)
        RUN(lowering, tally_skipped, constant((int64_t)lowering->ir->tally));
    if (!is_skipped && lowering->plan->options->times_handlers)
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
    lowering->block = lowering->skip; /* even if only a subroutine will lead here */
    store(lowering, SLOT_FIELD(record_length), 0, constant(0));
    store(lowering, SLOT_FIELD(record_parts), 0, constant(0));
    add_ending(lowering, lowering->block, ENDING_UNLOCKS, true);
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
    divide_regions(ir);
    share_stable_values(arena, ir);
    if (optimizes)
        forward_copies(arena, ir);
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
        .called_from = handler->function->location,
    };
    ir->source = handler;
    ir->entry = lowering.block = new_block(&lowering);
    lowering.catcher.block = lowering.uncaught = new_block(&lowering);
    lowering.finish = new_block(&lowering);
    lowering.skip = new_block(&lowering);

    start_handler(&lowering);
    if (handler->entry)
        pass_entry_values(&lowering, false);
    allow_restart(&lowering);
    lower_body(&lowering, (struct activation){.function = handler->function}, NULL);
    if (handler->exit)
        pass_entry_values(&lowering, true);
    jump(&lowering, lowering.finish);
    add_endings(&lowering);
    add_restart(&lowering);
    lower_subroutines(&lowering);
    ir->buffers_size = lowering.buffers_peak;

    run_passes(plan, ir);
    ir->can_restart = has_restart(ir);
    if (ir->buffers_offset > INT16_MAX)
        refuse(&lowering, handler->function->location, "this handler has too many variables in use at once");
    plan->slot_bytes = MAX(plan->slot_bytes, ir->buffers_offset + ir->buffers_size);
    return ir;
}
