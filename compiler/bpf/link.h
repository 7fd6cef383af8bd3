/* Joins generated functions with the routines that they reach, into one loadable program. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/routine.h"

/* Before linking, the immediate of a BPF_PSEUDO_CALL or a BPF_PSEUDO_FUNC is a symbol: an enum routine_id,
 * or ROUTINE_COUNT plus the index of a generated function. */
#define GENERATED_SYMBOL(index) (ROUTINE_COUNT + (int)(index))

/* Placeholders for the immediates of the 64-bit ANDs that turn any value into a valid ref, or into a ref that
 * is aligned for atomics. The linker narrows them to the heap's size, so generated code must not use them in
 * any other AND. */
enum {
    UNLINKED_HEAP_MASK = 0x1fffffff,
    UNLINKED_ALIGNED_HEAP_MASK = 0x1ffffff8
};

struct generated_function {
    const char *name;
    bool is_global;
    unsigned arity;
    VECTOR(struct bpf_insn) instructions;
};

typedef VECTOR(struct generated_function *) generated_function_list;

/* What the routines cannot know when tapster is built. */
struct link_constants {
    size_t heap_size, string_capacity;
    struct target *target; /* for offsets in the kernel, whose types are read only if a routine needs one */
    const struct generated_function *direct_loader; /* replaces the routine load_kernel_word, unless NULL */
};

/* The function with the index `entry` comes first. Functions that it does not reach are left out.
 * Fills in the bytecode's `instructions` and `functions`. */
void link_bytecode(struct arena *arena, generated_function_list functions, size_t entry,
                   const struct link_constants *constants, struct bytecode *bytecode);

/* For -p4. */
void print_bytecode(FILE *stream, const struct bytecode *bytecode);
