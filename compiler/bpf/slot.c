/* Generates the code with which a handler claims its slot and frees it. */
#include "compiler/arch/memory_order.h"
#include "compiler/bpf/generator.h"

static unsigned label_on_demand(struct assembler *code, unsigned *label) {
    if (!*label)
        *label = new_label(code);
    return *label;
}

static bool is_kernel_event(const struct generator *generator) {
    return generator->site_source != SITE_FROM_SESSION;
}

static void put_state_test(struct generator *generator, int temporary) {
    struct assembler *code = &generator->code;
    put_heap_load(code, BPF_DW, temporary, HEAP_CONTROL + offsetof(struct control, state));
    put_jump(code, insn_branch_immediate(BPF_JNE, temporary, STATE_RUNNING, 0),
             label_on_demand(code, &generator->not_running));
}

/* Ends the hit unless control.state is STATE_RUNNING. That state means that the begin probes have set the
 * globals, so a CPU with weak memory order needs a barrier before it reads them. */
void return_unless_running(struct generator *generator) {
    if (!is_kernel_event(generator) || generator->machine.saw_running)
        return;
    int temporary = take_temporary(generator);
    put_state_test(generator, temporary);
    if (HAS_WEAK_MEMORY_ORDER) {
        struct assembler *code = &generator->code;
        put(code, insn_store(BPF_DW, BPF_REG_10, STACK_READ_BUFFER, temporary));
        put(code, insn_atomic(BPF_XCHG, BPF_REG_10, STACK_READ_BUFFER, temporary));
    }
    generator->machine.saw_running = true;
}

void put_slot_release(struct assembler *code) {
    if (HAS_WEAK_MEMORY_ORDER) {
        put_constant(code, BPF_REG_0, 0);
        put(code, insn_atomic(BPF_XCHG, SLOT_POINTER, offsetof(struct slot, busy), BPF_REG_0));
    } else {
        put(code, insn_store_immediate(BPF_DW, SLOT_POINTER, offsetof(struct slot, busy), 0));
    }
}

static void put_preemption_switch(struct generator *generator, bool is_on) {
    const struct handler_plan *own = &generator->plan->handlers[generator->ir->source->index];
    if (own->preemption_off)
        put(&generator->code, insn_call_kernel(is_on ? own->preemption_on : own->preemption_off));
}

void allow_preemption(struct generator *generator) {
    put_preemption_switch(generator, true);
}

void point_to_slot(struct assembler *code, int ref) {
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_SLOT_REF, ref));
    put(code, insn_alu_immediate(BPF_AND, ref, UNLINKED_ALIGNED_HEAP_MASK));
    put_wide(code, insn_map_value(SLOT_POINTER, MAP_HEAP, 0));
    put(code, insn_alu(BPF_ADD, SLOT_POINTER, ref));
}

/* Calls the routine that claims any free slot. A timer that gets none is not counted as skipped, because the
 * session runs it again. */
static void put_any_claim(struct generator *generator) {
    struct assembler *code = &generator->code;
    put_constant(code, BPF_REG_1, is_kernel_event(generator) ? (int64_t)generator->ir->tally : 0);
    put(code, insn_call(generator->plan->uses_pool ? ROUTINE_slot_claim_with_room : ROUTINE_slot_claim));
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 0),
             label_on_demand(code, &generator->no_slot));
    point_to_slot(code, BPF_REG_0);
}

/* Claims a slot. The CPU's home slot is nearly always free, so the main path tries that one inline. */
static void put_claim(struct generator *generator) {
    struct assembler *code = &generator->code;
    if (code->is_aside) {
        put_any_claim(generator);
        return;
    }
    unsigned is_taken = new_label(code);
    unsigned claimed = new_label(code);
    put(code, insn_call_helper(BPF_FUNC_get_smp_processor_id));
    put(code, insn_alu_immediate(BPF_AND, BPF_REG_0,
                                 (int32_t)power_of_two_from(generator->plan->possible_cpus) - 1));
    put(code, insn_alu_immediate(BPF_LSH, BPF_REG_0, __builtin_ctz(sizeof(struct cpu_slots))));
    put_wide(code, insn_map_value(BPF_REG_1, MAP_HEAP, (uint32_t)generator->plan->cpu_slots));
    put(code, insn_alu(BPF_ADD, BPF_REG_1, BPF_REG_0));
    put(code, insn_load(BPF_W, BPF_REG_0, BPF_REG_1, offsetof(struct cpu_slots, first_try)));
    point_to_slot(code, BPF_REG_0);
    put_constant(code, BPF_REG_0, 1);
    put(code, insn_atomic(BPF_XCHG, SLOT_POINTER, offsetof(struct slot, busy), BPF_REG_0));
    put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, 0, 0), is_taken);
    bind_label(code, claimed);

    code->is_aside = true;
    bind_label(code, is_taken);
    put_any_claim(generator);
    put_jump(code, insn_jump(0), claimed);
    code->is_aside = false;
}

static void put_slot_argument(struct assembler *code) {
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_SLOT_REF));
}

static void put_meter_start(struct assembler *code) {
    put(code, insn_load(BPF_DW, BPF_REG_0, SLOT_POINTER, offsetof(struct slot, meter.untimed_hits)));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_0, -1));
    put(code, insn_store(BPF_DW, SLOT_POINTER, offsetof(struct slot, meter.untimed_hits), BPF_REG_0));
    put(code, insn_branch_immediate(BPF_JSGE, BPF_REG_0, 0, 2));
    put_slot_argument(code);
    put(code, insn_call(ROUTINE_meter_start));
}

/* control.state and control.epoch are read after the claim, because whoever changes them then waits for all
 * claimed slots. */
void claim_slot(struct generator *generator) {
    struct assembler *code = &generator->code;
    if (generator->machine.has_slot)
        return;
    save_from_call(generator);
    /* If the state is also tested before the claim, the claim's atomic exchange serves as the barrier that
     * return_unless_running() would add. */
    if (HAS_WEAK_MEMORY_ORDER && is_kernel_event(generator) && !generator->machine.saw_running)
        put_state_test(generator, BPF_REG_0);
    put_preemption_switch(generator, false);
    put_claim(generator);
    generator->machine.has_slot = generator->machine.saw_running = true;
    if (!is_kernel_event(generator))
        return;
    put_wide(code, insn_map_value(BPF_REG_1, MAP_HEAP, HEAP_CONTROL));
    put(code, insn_load(BPF_DW, BPF_REG_0, BPF_REG_1, offsetof(struct control, state)));
    put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, STATE_RUNNING, 0),
             label_on_demand(code, &generator->slot_not_running));
    if (generator->ir->adds_deltas) {
        put(code, insn_load(BPF_DW, BPF_REG_0, BPF_REG_1, offsetof(struct control, epoch)));
        put(code, insn_store(BPF_DW, SLOT_POINTER, offsetof(struct slot, epoch), BPF_REG_0));
    }
    if (generator->ir->is_metered)
        put_meter_start(code);
}

/* Frees the slot and returns. A kernel handler returns 0, because any other result asks the kernel to record
 * the event too. A handler that can restart returns 1 to end its bpf_loop, and a skipped timer returns 1 to
 * the session. */
static void put_last_return(struct generator *generator, bool is_skipped) {
    if (generator->machine.has_slot && generator->ir->can_restart) {
        struct assembler *code = &generator->code;
        put(code, insn_load(BPF_DW, BPF_REG_2, SLOT_POINTER, offsetof(struct slot, wanted_page)));
        put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_2, 0, 0),
                 label_on_demand(code, &generator->page_in));
    }
    if (generator->machine.has_slot) {
        put_slot_release(&generator->code);
        allow_preemption(generator);
    }
    put_return(&generator->code, generator->ir->can_restart || (is_skipped && !is_kernel_event(generator)));
}

static void put_timed_release(struct generator *generator, bool is_skipped) {
    struct assembler *code = &generator->code;
    if (generator->machine.has_slot && generator->ir->is_metered) {
        put(code, insn_load(BPF_DW, BPF_REG_0, SLOT_POINTER, offsetof(struct slot, meter.untimed_hits)));
        put_jump(code, insn_branch_immediate(BPF_JSLT, BPF_REG_0, 0, 0),
                 label_on_demand(code, &generator->was_timed[is_skipped]));
    }
    put_last_return(generator, is_skipped);
}

/* Ends the hit. If the handler still holds its lock here, other hits were deferred to it, and it runs those
 * first. */
void put_release(struct generator *generator, bool is_skipped) {
    struct assembler *code = &generator->code;
    if (generator->machine.has_slot && generator->runner) {
        put(code, insn_load(BPF_DW, BPF_REG_0, SLOT_POINTER, offsetof(struct slot, globals.lock)));
        put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_0, 0, 0),
                 label_on_demand(code, &generator->has_deferred[is_skipped]));
    }
    put_timed_release(generator, is_skipped);
}

void put_deferral(struct generator *generator) {
    struct assembler *code = &generator->code;
    put_slot_argument(code);
    put(code, insn_call(ROUTINE_hit_defer));
    allow_preemption(generator);
    put_return(code, 0);
}

void put_loop(struct assembler *code, size_t stepper) {
    put_constant(code, BPF_REG_1, MOST_STEPS);
    put_wide(code, insn_callback(BPF_REG_2, GENERATED_SYMBOL(stepper)));
    put(code, insn_alu(BPF_MOV, BPF_REG_3, BPF_REG_10));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_3, STACK_SLOT_REF));
    put_constant(code, BPF_REG_4, 0);
    put(code, insn_call_helper(BPF_FUNC_loop));
}

static void put_slow_releases(struct generator *generator, bool is_skipped) {
    struct assembler *code = &generator->code;
    generator->machine.has_slot = true;
    if (generator->has_deferred[is_skipped]) {
        bind_label(code, generator->has_deferred[is_skipped]);
        put_loop(code, generator->runner);
        put_timed_release(generator, is_skipped);
    }
    if (generator->was_timed[is_skipped]) {
        bind_label(code, generator->was_timed[is_skipped]);
        put_slot_argument(code);
        put_constant(code, BPF_REG_2, (int64_t)generator->ir->tally);
        put(code, insn_call(ROUTINE_meter_stop));
        put_last_return(generator, is_skipped);
    }
}

void put_early_returns(struct generator *generator) {
    const unsigned labels[] = {generator->no_slot, generator->not_running, generator->slot_not_running};
    generator->code.is_aside = true;
    put_slow_releases(generator, false);
    put_slow_releases(generator, true);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (!labels[i])
            continue;
        bind_label(&generator->code, labels[i]);
        generator->machine.has_slot = labels[i] == generator->slot_not_running;
        if (labels[i] == generator->no_slot)
            allow_preemption(generator);
        put_last_return(generator, true);
    }
    if (generator->page_in) {
        bind_label(&generator->code, generator->page_in);
        put_page_in(generator);
    }
}
