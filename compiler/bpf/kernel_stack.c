/* Generates the code that captures the kernel's stack: a walk by runtime/lib/orc.c where that is possible,
 * and bpf_get_stack if it is not, or if the walk fails. */
#include "compiler/abi/orc.h"
#include "compiler/arch/machine.h"
#include "compiler/bpf/generator.h"

#include <linux/perf_event.h>

enum walk_start {
    NO_WALK,
    FROM_REGISTERS,
    FROM_CONTEXT
};

/* Only a clock's registers are sure to match the stack. Other perf events may report those of an earlier
 * moment. */
static bool is_clock(const struct event *event) {
    return event->kind == EVENT_PERF && event->perf.type == PERF_TYPE_SOFTWARE &&
           (event->perf.config == PERF_COUNT_SW_CPU_CLOCK || event->perf.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Where a walk from a tracepoint starts depends on the number of its arguments, so it is learned for a single
 * site. */
static enum walk_start start_of_walk(const struct handler *handler) {
    if (handler_event(handler)->kind == EVENT_TRACEPOINT)
        return handler->sites.count == 1 ? FROM_CONTEXT : NO_WALK;
    vector_each (site, &handler->sites)
        if (!is_clock(&site->site->event))
            return NO_WALK;
    return FROM_REGISTERS;
}

static void put_register_load(struct assembler *code, int destination, int dwarf_number) {
    put(code, insn_load(BPF_DW, destination, BPF_REG_0, word_of_register(dwarf_number) * (int)sizeof(word)));
}

/* Expects the buffer's ref in r1, and leaves it there unless it jumps to `done`. */
static void put_walk(struct generator *generator, enum walk_start start, int64_t bytes, unsigned done) {
    struct assembler *code = &generator->code;
    put_constant(code, BPF_REG_2, (int64_t)SINK(0, bytes / sizeof(word)));
    put(code, insn_alu(BPF_ADD, BPF_REG_2, BPF_REG_1));
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_SLOT_REF));
    if (start == FROM_REGISTERS) {
        put(code, insn_load(BPF_DW, BPF_REG_0, BPF_REG_10, STACK_CONTEXT));
        put_register_load(code, BPF_REG_3, DWARF_INSTRUCTION_POINTER);
        put_register_load(code, BPF_REG_4, DWARF_STACK_POINTER);
        put_register_load(code, BPF_REG_5, DWARF_FRAME_POINTER);
        put(code, insn_call(ROUTINE_walk_from_registers));
    } else {
        put(code, insn_load(BPF_DW, BPF_REG_3, BPF_REG_10, STACK_CONTEXT));
        put(code, insn_as_number(BPF_REG_3));
        put_constant(code, BPF_REG_4,
                     (int64_t)heap_add_zeroes(&generator->plan->heap, sizeof(struct orc_start)));
        put(code, insn_call(ROUTINE_walk_from_context));
    }
    put_jump(code, insn_branch_immediate(BPF_JSGT, BPF_REG_0, 0, 0), done);
    put(code, insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0));
    put(code, insn_alu_immediate(BPF_XOR, BPF_REG_1, -1));
}

int select_kernel_stack(struct generator *generator, const struct instruction *capture) {
    struct assembler *code = &generator->code;
    const struct handler *handler = generator->ir->source;
    prepare_call(generator, capture->operands, 1);
    /* A uprobe has no kernel stack, and there the helper may not be called while preemption is off. */
    if (generator->plan->handlers[handler->index].preemption_off) {
        put_constant(code, BPF_REG_0, 0);
        return BPF_REG_0;
    }
    enum walk_start start = start_of_walk(handler);
    bool walks = start != NO_WALK && can_walk_by_orc(generator->plan);
    unsigned done = new_label(code);
    if (walks)
        put_walk(generator, start, capture->immediate, done);
    put_heap_pointer(code, BPF_REG_2, BPF_REG_1);
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_CONTEXT));
    put_constant(code, BPF_REG_3, capture->immediate);
    put_constant(code, BPF_REG_4, 0);
    put(code, insn_call_helper(BPF_FUNC_get_stack));
    if (walks && start == FROM_CONTEXT) {
        put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_10, STACK_SLOT_REF));
        put(code, insn_alu(BPF_MOV, BPF_REG_2, BPF_REG_0));
        put(code, insn_call(ROUTINE_learn_walk_start));
    }
    bind_label(code, done);
    return BPF_REG_0;
}
