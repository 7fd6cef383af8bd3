/* Jumps and calls are relative, so only the list of functions and the site patch have to be moved with the
 * code. */
#include "runtime/load/prologue.h"

static void append_functions(struct arena *arena, struct bytecode *copy, const struct bytecode *bytecode,
                             size_t first_moved_function) {
    for (size_t i = first_moved_function; i < bytecode->functions.count; i++) {
        struct bytecode_function function = bytecode->functions.items[i];
        function.start += copy->instructions.count;
        vector_push(arena, &copy->functions, function);
    }
    vector_each (instruction, &bytecode->instructions)
        vector_push(arena, &copy->instructions, *instruction);
}

/* The caller has listed the functions that start within the new instructions. */
static void append_code(struct arena *arena, struct bytecode *copy, const struct bytecode *bytecode,
                        const struct bpf_insn *first, size_t length, size_t first_moved_function) {
    for (size_t i = 0; i < length; i++)
        vector_push(arena, &copy->instructions, first[i]);
    append_functions(arena, copy, bytecode, first_moved_function);
    if (copy->site_patch >= 0)
        copy->site_patch += (int)length;
}

void append_bytecode(struct arena *arena, struct bytecode *copy, const struct bytecode *bytecode) {
    append_functions(arena, copy, bytecode, 0);
}

static struct bytecode without_code(const struct bytecode *bytecode) {
    struct bytecode copy = *bytecode;
    copy.instructions = (__typeof__(copy.instructions)){0};
    copy.functions = (__typeof__(copy.functions)){0};
    return copy;
}

struct bytecode with_prologue(struct arena *arena, const struct bytecode *bytecode,
                              const struct bpf_insn *prologue, size_t length) {
    struct bytecode copy = without_code(bytecode);
    vector_push(arena, &copy.functions, bytecode->functions.items[0]);
    append_code(arena, &copy, bytecode, prologue, length, 1);
    return copy;
}

struct bytecode with_new_entry(struct arena *arena, const struct bytecode *bytecode,
                               const struct bpf_insn *entry, size_t length) {
    struct bytecode copy = without_code(bytecode);
    struct bytecode_function function = {.name = "entry", .arity = 1};
    vector_push(arena, &copy.functions, function);
    append_code(arena, &copy, bytecode, entry, length, 0);
    return copy;
}
