/* The linker. It appends each function when the code so far first refers to it, and turns symbols into
 * distances. It also patches in the link_constants. */
#include "compiler/bpf/link.h"

#include "compiler/bpf/instruction.h"
#include "compiler/bpf/packed.h"
#include "compiler/target/kernel.h"

#include <assert.h>

/* What max_string_words() and task_name_offset() in runtime/lib/lib.h give before linking. */
enum {
    UNLINKED_STRING_WORDS = 0x1ffffff1,
    UNLINKED_TASK_NAME_OFFSET = 0x1ffffff2
};

/* Functions are numbered as in packed_functions, and the generated ones follow. */
struct linker {
    struct arena *arena;
    generated_function_list generated;
    struct bytecode *bytecode;
    const struct link_constants *constants;
    bool *is_appended; /* by number */
    unsigned *starts;  /* by number */
};

static int32_t task_name_offset(struct target *target) {
    return (int32_t)required_kernel_offset(target, "task_struct", "comm");
}

static void append_code(struct linker *linker, const struct bpf_insn *code, size_t length,
                        bool is_generated) {
    for (size_t index = 0; index < length; index++) {
        struct bpf_insn instruction = code[index];
        if (insn_names_function(instruction)) {
            if (is_generated && instruction.imm >= ROUTINE_COUNT)
                instruction.imm += (int32_t)packed_function_count - ROUTINE_COUNT;
        } else if (insn_is_wide(instruction) && instruction.src_reg) {
            linker->bytecode->maps |= 1U << instruction.imm;
        } else if (instruction.code == (BPF_ALU64 | BPF_AND | BPF_K)) {
            if (instruction.imm == UNLINKED_HEAP_MASK || instruction.imm == UNLINKED_ALIGNED_HEAP_MASK)
                instruction.imm &= (int32_t)(linker->constants->heap_size - 1);
        } else if (instruction.code == (BPF_ALU64 | BPF_MOV | BPF_K)) {
            if (!is_generated && instruction.imm == UNLINKED_STRING_WORDS)
                instruction.imm =
                    (int32_t)((linker->constants->string_capacity + sizeof(word) - 1) / sizeof(word));
            else if (!is_generated && instruction.imm == UNLINKED_TASK_NAME_OFFSET)
                instruction.imm = task_name_offset(linker->constants->target);
        }
        vector_push(linker->arena, &linker->bytecode->instructions, instruction);
    }
}

/* Returns where the function starts, appending it if need be. */
static unsigned start_of(struct linker *linker, unsigned number) {
    assert(number < packed_function_count + linker->generated.count);
    if (linker->is_appended[number])
        return linker->starts[number];

    unsigned start = linker->bytecode->instructions.count;
    struct bytecode_function appended;
    if (number < packed_function_count) {
        const struct packed_function *function = &packed_functions[number];
        assert(function->length && "the routine has a BPF form");
        appended = (struct bytecode_function){function->name, start, function->arity, function->is_global};
        const struct generated_function *loader = linker->constants->direct_loader;
        if (number == ROUTINE_load_kernel_word && loader)
            append_code(linker, loader->instructions.items, loader->instructions.count, true);
        else
            append_code(linker, packed_instructions + function->start, function->length, false);
    } else {
        const struct generated_function *function = linker->generated.items[number - packed_function_count];
        appended = (struct bytecode_function){function->name, start, function->arity, function->is_global};
        append_code(linker, function->instructions.items, function->instructions.count, true);
    }
    vector_push(linker->arena, &linker->bytecode->functions, appended);
    linker->is_appended[number] = true;
    linker->starts[number] = start;
    return start;
}

void link_bytecode(struct arena *arena, generated_function_list functions, size_t entry,
                   const struct link_constants *constants, struct bytecode *bytecode) {
    size_t function_count = packed_function_count + functions.count;
    struct linker linker = {
        .arena = arena,
        .generated = functions,
        .bytecode = bytecode,
        .constants = constants,
        .is_appended = arena_array(arena, bool, function_count),
        .starts = arena_array(arena, unsigned, function_count),
    };

    start_of(&linker, packed_function_count + (unsigned)entry);
    for (size_t at = 0; at < bytecode->instructions.count; at++) {
        if (!insn_names_function(bytecode->instructions.items[at]))
            continue;
        unsigned start = start_of(&linker, bytecode->instructions.items[at].imm);
        bytecode->instructions.items[at].imm = (int32_t)(start - (at + 1));
    }
}
