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

/* How far an interrupted function has got with its frame. Its "link" is the caller's frame pointer. */
enum frame_state {
    FRAME_IS_BUILT,
    FRAME_IS_ABSENT,     /* the stack is as the call left it */
    FRAME_HAS_ONLY_LINK, /* the link is pushed, and nothing else */
    FRAME_LACKS_LINK,    /* the frame has its full size, but the link is still in its register */
    FRAME_IS_UNKNOWN,
};

/* BPF cannot call through a pointer, so a function that takes a stack_reader must be inlined. */
#define UNWINDER static inline __attribute__((always_inline, unused))

/* Returns the word at an address of the stack, or 0 if it cannot be read. */
typedef word stack_reader(const void *memory, word address);

enum {
    SAVED_REGISTER_WORDS = 7, /* how far below the return address a plain step may find a saved register */
    STACK_WINDOW_BYTES = 1024,
};

/* The common kind of step, in a form that is the same on all architectures. Distances are in words. */
union plain_step {
    word packed; /* 0 for a step that is not plain, and LAST_STEP for the outermost frame */
    struct {
        uint16_t offset; /* from register `base` up to the return address */
        uint16_t rise;   /* from there up to the caller's stack pointer */
        uint8_t base;
        uint8_t fp_depth, other_depth; /* from there down to a saved register; 0 if it is unchanged */
    };
};

#define LAST_STEP ((word)1)

/* A copy of a part of the stack, from which plain steps read. */
struct stack_window {
    word start, size; /* not counting the first SAVED_REGISTER_WORDS */
    word words[SAVED_REGISTER_WORDS + STACK_WINDOW_BYTES / sizeof(word)];
};
