/* How generated code claims its slot and gives it back. */
#include "compiler/bpf/generator.h"

static unsigned label_on_demand(struct assembler *code, unsigned *label) {
    if (!*label)
        *label = new_label(code);
    return *label;
}

static bool is_kernel_event(const struct generator *generator) {
    return generator->site_source != SITE_FROM_SESSION;
}

void return_unless_running(struct generator *generator) {
    struct assembler *code = &generator->code;
    if (!is_kernel_event(generator) || generator->machine.saw_running)
        return;
    int state = take_temporary(generator);
    put_heap_load(code, BPF_DW, state, HEAP_CONTROL + offsetof(struct control, state));
    put_jump(code, insn_branch_immediate(BPF_JNE, state, STATE_RUNNING, 0),
             label_on_demand(code, &generator->not_running));
    generator->machine.saw_running = true;
}

void point_to_slot(struct assembler *code, int ref) {
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_SLOT_REF, ref));
    put(code, insn_alu_immediate(BPF_AND, ref, UNLINKED_ALIGNED_HEAP_MASK));
    put_wide(code, insn_map_value(SLOT_POINTER, MAP_HEAP, 0));
    put(code, insn_alu(BPF_ADD, SLOT_POINTER, ref));
}

static void put_any_claim(struct generator *generator) {
    struct assembler *code = &generator->code;
    put_constant(code, BPF_REG_1, 0);
    put(code, insn_call(ROUTINE_slot_claim));
    put_jump(code, insn_branch_immediate(BPF_JEQ, BPF_REG_0, 0, 0),
             label_on_demand(code, &generator->no_slot));
    point_to_slot(code, BPF_REG_0);
}

/* A CPU's first slot is nearly always free, so the main path tries it in line. */
static void put_claim(struct generator *generator) {
    struct assembler *code = &generator->code;
    if (code->is_aside) {
        put_any_claim(generator);
        return;
    }
    unsigned is_taken = new_label(code);
    unsigned claimed = new_label(code);
    put(code, insn_call_helper(BPF_FUNC_get_smp_processor_id));
    put_wide(code, insn_map_value(BPF_REG_1, MAP_HEAP, HEAP_CONTROL));
    put(code, insn_load(BPF_DW, BPF_REG_2, BPF_REG_1, offsetof(struct control, slot_size)));
    put(code, insn_alu(BPF_MUL, BPF_REG_0, BPF_REG_2));
    put(code, insn_alu_immediate(BPF_MUL, BPF_REG_0, SLOTS_PER_CPU));
    put(code, insn_load(BPF_DW, BPF_REG_2, BPF_REG_1, offsetof(struct control, slots)));
    put(code, insn_alu(BPF_ADD, BPF_REG_0, BPF_REG_2));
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

/* The state and the epoch are read after the claim: whoever changes them then waits for claimed slots. */
void claim_slot(struct generator *generator) {
    struct assembler *code = &generator->code;
    if (generator->machine.has_slot)
        return;
    save_from_call(generator);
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
}

/* The kernel takes a result other than 0 as a wish for its own record of the event. The loop of a
 * handler that can restart takes it as the end. */
void put_release(struct generator *generator, bool is_skipped) {
    if (generator->machine.has_slot && generator->ir->can_restart) {
        struct assembler *code = &generator->code;
        put(code, insn_load(BPF_DW, BPF_REG_2, SLOT_POINTER, offsetof(struct slot, wanted_page)));
        put_jump(code, insn_branch_immediate(BPF_JNE, BPF_REG_2, 0, 0),
                 label_on_demand(code, &generator->page_in));
    }
    if (generator->machine.has_slot)
        put(&generator->code, insn_store_immediate(BPF_DW, SLOT_POINTER, offsetof(struct slot, busy), 0));
    put_return(&generator->code, generator->ir->can_restart || (is_skipped && !is_kernel_event(generator)));
}

void put_early_returns(struct generator *generator) {
    const unsigned labels[] = {generator->no_slot, generator->not_running, generator->slot_not_running};
    generator->code.is_aside = true;
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (!labels[i])
            continue;
        bind_label(&generator->code, labels[i]);
        if (labels[i] == generator->no_slot && is_kernel_event(generator)) {
            put_constant(&generator->code, BPF_REG_1, 0);
            put_constant(&generator->code, BPF_REG_2, (int64_t)generator->ir->tally);
            put(&generator->code, insn_call(ROUTINE_tally_skipped));
        }
        generator->machine.has_slot = labels[i] == generator->slot_not_running;
        put_release(generator, true);
    }
    if (generator->page_in) {
        bind_label(&generator->code, generator->page_in);
        put_page_in(&generator->code);
    }
}
