/* Collects the instructions of one BPF function, with labels for its jumps.
 *
 * Code that seldom runs is emitted with `is_aside` set, and goes after the rest of the function. */
#pragma once

#include "compiler/bpf/instruction.h"
#include "compiler/bpf/link.h"

struct code_position {
    bool is_aside;
    unsigned index;
};

struct assembler {
    struct arena *arena;
    bool is_aside;
    VECTOR(struct bpf_insn) streams[2]; /* by is_aside */
    VECTOR(struct code_position) labels;
    VECTOR(struct pending_jump {
        struct code_position from;
        unsigned label;
    })
    jumps;
};

/* Returns a new label, which is never 0. */
unsigned new_label(struct assembler *code);
/* Binds the label to the next instruction. If a label is bound twice, the last binding counts. */
void bind_label(struct assembler *code, unsigned label);
unsigned next_index(const struct assembler *code);

void put(struct assembler *code, struct bpf_insn instruction);
void put_wide(struct assembler *code, struct wide_insn instruction);
void put_constant(struct assembler *code, int destination, int64_t value);
/* Adds a jump or a branch to `label`. assemble() fills in its distance. */
void put_jump(struct assembler *code, struct bpf_insn jump, unsigned label);
void put_return(struct assembler *code, int32_t result);
/* Sets register `pointer` to the heap address of the ref in register `ref`. It masks `ref` to the heap's
 * size. */
void put_heap_pointer(struct assembler *code, int pointer, int ref);
/* Loads from a constant ref. */
void put_heap_load(struct assembler *code, int size, int destination, word ref);
/* Jumps to labels[n], where register `subject` holds first + n. The caller ensures that n is less than
 * `count`. */
void put_switch(struct assembler *code, int subject, int32_t first, const unsigned *labels, size_t count);

bool fits_immediate(int64_t value);

/* Fills in the function's instructions. Returns false if a jump is too long for BPF. */
bool assemble(struct assembler *code, struct generated_function *function);
