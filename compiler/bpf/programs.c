/* Creates unlinked programs, and generates the program that runs routines in the kernel for the
 * interpreter. */
#include "compiler/bpf/assembler.h"
#include "compiler/bpf/generate.h"

struct unlinked_program new_program(struct arena *arena, enum event_kind kind, struct location location) {
    struct bytecode *bytecode = arena_new(arena, struct bytecode);
    *bytecode = (struct bytecode){.kind = kind, .location = location, .site_patch = -1};
    return (struct unlinked_program){.bytecode = bytecode};
}

size_t add_generated_function(struct arena *arena, struct unlinked_program *program, const char *name,
                              unsigned arity, bool is_global) {
    struct generated_function *function = arena_new(arena, struct generated_function);
    *function = (struct generated_function){.name = name, .is_global = is_global, .arity = arity};
    vector_push(arena, &program->functions, function);
    return program->functions.count - 1;
}

void refuse_large_handler(struct diagnostics *diagnostics, struct location location, const char *unit,
                          size_t count, size_t limit) {
    report_error(diagnostics, location,
                 "this handler is too large for the kernel: it takes %zu BPF %s, and the limit is %zu", count,
                 unit, limit);
    report_note(diagnostics, (struct location){0},
                "divide it among several probes on the same point, or replace repeated statements with a "
                "loop or an array");
    stop_compiling(diagnostics);
}

void generate_routine_caller(struct arena *arena, const bool is_called[ROUTINE_COUNT],
                             struct unlinked_program *program) {
    struct assembler code = {.arena = arena};
    unsigned called = new_label(&code);
    put(&code, insn_alu(BPF_MOV, BPF_REG_6, BPF_REG_1));
    for (int target = BPF_REG_0; target <= BPF_REG_5; target++)
        put(&code, insn_load(BPF_DW, target, BPF_REG_6, target * (int)sizeof(word)));
    for (int id = 0; id < ROUTINE_COUNT; id++) {
        if (!is_called[id])
            continue;
        put(&code, insn_branch_immediate(BPF_JNE, BPF_REG_0, id, 2));
        put(&code, insn_call(id));
        put_jump(&code, insn_jump(0), called);
    }
    bind_label(&code, called);
    put(&code, insn_load(BPF_DW, BPF_REG_1, BPF_REG_6, (BPF_REG_5 + 1) * (int)sizeof(word)));
    put_heap_pointer(&code, BPF_REG_2, BPF_REG_1);
    put(&code, insn_store(BPF_DW, BPF_REG_2, 0, BPF_REG_0));
    put_return(&code, 0);
    size_t entry = add_generated_function(arena, program, "routine_caller", 1, false);
    assemble(&code, program->functions.items[entry]);
}
