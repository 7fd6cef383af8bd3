/* Restarts a uprobe's handler once the page that it needs is resident (lower/paging.c).
 *
 * The program's entry function has bpf_loop call the handler, with a pointer to a struct attempt. The handler
 * sleeps for the page only at its very end, after it has freed its slot. */
#include "compiler/bpf/generate.h"
#include "compiler/bpf/generator.h"

struct attempt {
    word context;
    word progress; /* the state of the routine page_in */
};

void put_attempts(struct assembler *code, size_t handler) {
    const int attempt = -(int)sizeof(struct attempt);
    put(code, insn_store(BPF_DW, BPF_REG_10, attempt + (int)offsetof(struct attempt, context), BPF_REG_1));
    /* Load a zero from the heap, so that the verifier does not know its value. Some versions of the verifier
     * check only the first iteration of a loop. */
    put_heap_load(code, BPF_DW, BPF_REG_1, 0);
    put(code, insn_store(BPF_DW, BPF_REG_10, attempt + (int)offsetof(struct attempt, progress), BPF_REG_1));
    put_constant(code, BPF_REG_1, MOST_PAGE_INS + 1);
    put_wide(code, insn_callback(BPF_REG_2, GENERATED_SYMBOL(handler)));
    put(code, insn_alu(BPF_MOV, BPF_REG_3, BPF_REG_10));
    put(code, insn_alu_immediate(BPF_ADD, BPF_REG_3, attempt));
    put_constant(code, BPF_REG_4, 0);
    put(code, insn_call_helper(BPF_FUNC_loop));
    put_return(code, 0);
}

void put_attempt_start(struct assembler *code) {
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_2, offsetof(struct attempt, context)));
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_CONTEXT, BPF_REG_1));
    put(code, insn_store(BPF_DW, BPF_REG_10, STACK_ATTEMPT, BPF_REG_2));
}

void put_faults_to_pass(struct assembler *code, int holder) {
    put(code, insn_load(BPF_DW, holder, BPF_REG_10, STACK_ATTEMPT));
    put(code, insn_load(BPF_DW, holder, holder, offsetof(struct attempt, progress)));
    put(code, insn_alu_immediate(BPF_RSH, holder, 32));
}

void put_page_in(struct generator *generator) {
    struct assembler *code = &generator->code;
    put(code, insn_store_immediate(BPF_DW, SLOT_POINTER, offsetof(struct slot, wanted_page), 0));
    put_slot_release(code);
    put(code, insn_alu(BPF_MOV, BPF_REG_7, BPF_REG_2));
    allow_preemption(generator);
    put(code, insn_alu(BPF_MOV, BPF_REG_2, BPF_REG_7));
    put(code, insn_load(BPF_DW, BPF_REG_6, BPF_REG_10, STACK_ATTEMPT));
    put(code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_6, offsetof(struct attempt, progress)));
    put(code, insn_call(ROUTINE_page_in));
    put(code, insn_store(BPF_DW, BPF_REG_6, offsetof(struct attempt, progress), BPF_REG_0));
    put_return(code, 0);
}
