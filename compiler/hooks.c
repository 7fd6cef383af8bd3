#include "compiler/hooks.h"

/* The most that the system call handlers of one BPF program may take. The kernel allows 256 functions in a
 * program, and the routines need some of them. */
enum {
    MOST_SYSCALL_FUNCTIONS = 110,
    MOST_SYSCALL_BLOCKS = 12000
};

struct hooking {
    struct plan *plan;
    unlinked_program_list programs;
    bool is_called_in_kernel[ROUTINE_COUNT]; /* routines that user space has the kernel run */
    bool needs_routine_caller, visits_threads;
};

/* A handler with @entry values has none, as its entry handler would go on saving them. */
static struct off_switch off_switch_of(const struct plan *plan, const struct handler *handler) {
    if (!handler->flag || handler->entry || handler->has_judge)
        return (struct off_switch){0};
    const struct storage *storage = &plan->storage[handler->flag->index];
    bool is_final = handler->is_flag_negated ? storage->stays_nonzero : storage->stays_zero;
    return is_final ? (struct off_switch){storage->ref, handler->is_flag_negated} : (struct off_switch){0};
}

static bool share_off_switch(const struct plan *plan, ir_handler_list handlers, struct off_switch wanted) {
    vector_each (ir, &handlers) {
        struct off_switch own = off_switch_of(plan, (*ir)->source);
        if (own.ref != wanted.ref || own.is_off_when_set != wanted.is_off_when_set)
            return false;
    }
    return true;
}

static struct hook hook_for(const struct plan *plan, const struct handler *handler, size_t site) {
    const struct expansion *expansion = &handler->sites.items[site];
    return (struct hook){
        .event = expansion->site->event,
        .site = (unsigned)site,
        .point = expansion->site->point,
        .location = expansion->location,
        .may_fail = expansion->may_fail,
        .is_optional = expansion->is_optional,
        .reads_totals = plan->handlers[handler->index].reads_totals,
        .off_switch = off_switch_of(plan, handler),
    };
}

static void note_kernel_routines(struct hooking *hooking, const struct ir_handler *ir) {
    vector_each (block, &ir->blocks)
        vector_each (instruction, &(*block)->instructions) {
            bool calls = instruction->opcode == IR_ROUTINE || instruction->opcode == IR_STABLE ||
                         instruction->opcode == IR_READ;
            if (calls && (routines[instruction->immediate].flags & ROUTINE_KERNEL_ONLY))
                hooking->needs_routine_caller = hooking->is_called_in_kernel[instruction->immediate] = true;
        }
}

/* Adjusts the routines that user space has the kernel run, for a script that visits threads. runtime/visit
 * unwinds stacks itself, so it needs no unwinding routine, but it calls a few others. */
static void note_visit_routines(struct hooking *hooking) {
    bool *is_called = hooking->is_called_in_kernel;
    hooking->needs_routine_caller = is_called[ROUTINE_read_kernel] = is_called[ROUTINE_current_task] = true;
    is_called[ROUTINE_unwind_kernel] = is_called[ROUTINE_unwind_user] = is_called[ROUTINE_weave_frames] =
        false;
    if (hooking->plan->program->stack_needs & NEED_USER_FILES)
        is_called[ROUTINE_enter_task] = is_called[ROUTINE_file_address_of] =
            is_called[ROUTINE_displaced_return_address] = true;
}

static bool prints(const struct ir_handler *ir) {
    vector_each (block, &ir->blocks)
        vector_each (instruction, &(*block)->instructions)
            if (instruction->opcode == IR_ROUTINE &&
                (routines[instruction->immediate].flags & ROUTINE_PRINTS))
                return true;
    return false;
}

static void add_hooks(struct hooking *hooking, const struct ir_handler *ir) {
    struct plan *plan = hooking->plan;
    const struct handler *handler = ir->source;
    struct unlinked_program program = {0};
    if (plan->handlers[handler->index].runs_as_bpf) {
        program = new_program(plan->arena, handler_event(handler)->kind, handler->sites.items[0].location);
        generate_handler(plan, ir, &program);
        vector_push(plan->arena, &hooking->programs, program);
    } else {
        note_kernel_routines(hooking, ir);
    }
    for (size_t site = 0; site < handler->sites.count; site++) {
        struct hook hook = hook_for(plan, handler, site);
        hook.bytecode = program.bytecode;
        hook.interpreted = program.bytecode ? NULL : ir;
        vector_push(plan->arena, &plan->program->hooks, hook);
    }
}

/* Removes as many handlers from the front of the list as fit in one BPF program, and returns them. */
static ir_handler_list take_programful(const struct plan *plan, ir_handler_list *rest) {
    ir_handler_list taken = {0};
    size_t functions = 2 * (size_t)plan->deferred_regions; /* at worst, a runner for each region */
    size_t blocks = 0;
    for (; rest->count; rest->items++, rest->count--) {
        const struct ir_handler *ir = rest->items[0];
        functions += ir->region_count + (ir->region_count > 1);
        blocks += ir->blocks.count;
        if (taken.count && (functions > MOST_SYSCALL_FUNCTIONS || blocks > MOST_SYSCALL_BLOCKS))
            break;
        vector_push(plan->arena, &taken, ir);
    }
    return taken;
}

static void add_syscall_hooks(struct hooking *hooking, enum event_kind kind, ir_handler_list handlers,
                              ir_handler_list returns, struct syscall_notes notes) {
    struct plan *plan = hooking->plan;
    while (handlers.count || returns.count) {
        struct hook hook = hook_for(plan, (handlers.count ? handlers : returns).items[0]->source, 0);
        struct unlinked_program program = new_program(plan->arena, kind, hook.location);
        ir_handler_list taken = take_programful(plan, &handlers);
        generate_syscall_dispatch(plan, taken, returns, notes, &program);
        if (!share_off_switch(plan, taken, hook.off_switch) ||
            !share_off_switch(plan, returns, hook.off_switch))
            hook.off_switch.ref = 0;
        returns.count = 0;
        hook.event.kind = kind;
        hook.may_fail = hook.event.is_one_of_many = false;
        hook.bytecode = program.bytecode;
        vector_push(plan->arena, &plan->program->hooks, hook);
        vector_push(plan->arena, &hooking->programs, program);
    }
}

unlinked_program_list make_hooks(struct plan *plan, ir_handler_list handlers) {
    struct hooking hooking = {.plan = plan};
    ir_handler_list entries = {0};
    ir_handler_list exits = {0};
    ir_handler_list paired_exits = {0};
    vector_each (ir, &handlers) {
        plan->program->prints_in_kernel |= plan->handlers[(*ir)->source->index].runs_as_bpf && prints(*ir);
        const struct event *event = handler_event((*ir)->source);
        hooking.visits_threads |= visits_threads(event->kind);
        if (event->kind == EVENT_SYSCALL_ENTER)
            vector_push(plan->arena, &entries, *ir);
        else if (event->kind == EVENT_SYSCALL_EXIT)
            vector_push(plan->arena, &exits, *ir);
        else if (event->kind != EVENT_NEVER)
            add_hooks(&hooking, *ir);
        if (event->kind == EVENT_SYSCALL_EXIT && needs_entered_threads((*ir)->source))
            vector_push(plan->arena, &paired_exits, *ir);
    }
    add_string_pager(plan, entries, &hooking.programs);
    struct syscall_notes notes = add_syscall_notes(plan, exits);
    add_syscall_hooks(&hooking, EVENT_SYSCALL_ENTER, entries, paired_exits, notes);
    add_syscall_hooks(&hooking, EVENT_SYSCALL_EXIT, exits, (ir_handler_list){0}, notes);
    add_semaphore_hooks(plan, &hooking.programs);

    if (hooking.visits_threads)
        note_visit_routines(&hooking);
    /* runtime/symbols has the kernel run these routines. */
    if (plan->program->stack_needs & NEED_USER_FILES)
        hooking.needs_routine_caller = hooking.is_called_in_kernel[ROUTINE_own_file_at] =
            hooking.is_called_in_kernel[ROUTINE_own_file_size_at] =
                hooking.is_called_in_kernel[ROUTINE_copy_kernel_piece] = true;
    if (plan->program->stack_needs & (NEED_USER_FILES | NEED_KERNEL_NAMES | NEED_HANDLES))
        hooking.needs_routine_caller = hooking.is_called_in_kernel[ROUTINE_symbol_text] = true;
    if (hooking.needs_routine_caller) {
        struct unlinked_program caller = new_program(plan->arena, EVENT_NEVER, (struct location){0});
        generate_routine_caller(plan->arena, hooking.is_called_in_kernel, &caller);
        plan->program->routine_caller = caller.bytecode;
        vector_push(plan->arena, &hooking.programs, caller);
    }
    return hooking.programs;
}
