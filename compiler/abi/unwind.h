/* The state of an unwinder. runtime/arch/unwind.h has the rules that move it from a frame to its caller's. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    /* A rule names a register in five bits, and the verifier must see that any of those is in range. */
    CURSOR_REGISTERS = REGISTER_WORDS > 32 ? REGISTER_WORDS : 32
};

struct unwind_cursor {
    word registers[CURSOR_REGISTERS]; /* as in struct pt_regs */
    word was_interrupted; /* if so, its address is the next instruction to run, not a return address */
    word followed_frame_pointer;
};

enum step_outcome {
    STEP_TAKEN,
    STEP_AT_END,
    STEP_FAILED,
};

/* Returns the word at an address of the stack, or 0 if it cannot be read. */
typedef word stack_reader(const void *memory, word address);
