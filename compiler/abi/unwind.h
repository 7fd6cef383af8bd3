/* The rules that lead from a frame to its caller's, and the registers that an unwinder tracks. */
#pragma once

#include "compiler/abi/heap.h"

enum unwind_method {
    UNWIND_BY_FRAME_POINTER, /* for code that the file does not describe */
    UNWIND_PLAIN,            /* the caller's stack pointer is `base` + `offset` */
    UNWIND_INDIRECT,         /* it is the word there, plus `extra` words */
    UNWIND_IN_REGISTER,      /* as UNWIND_PLAIN, but the return address is in register `extra` */
    UNWIND_PLT,
    UNWIND_SIGNAL,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN,
};

/* Indexes into struct pt_regs. */
enum {
    UNWIND_BP = 4,
    UNWIND_BX = 5,
    UNWIND_IP = 16,
    UNWIND_CS = 17,
    UNWIND_SP = 19,
    SAVED_AT_BP = INT8_MAX,
};

union unwind_rule {
    word packed;
    struct {
        int32_t offset;
        uint8_t method : 3, base : 5;
        int8_t extra;
        int8_t saved_bp, saved_bx; /* in words from the caller's stack pointer; 0 if unchanged */
    };
};

struct unwind_cursor {
    word registers[32];
    word was_interrupted; /* so its address is that of an instruction to run, not one behind a call */
    word followed_frame_pointer;
};
