/* What runtime/arch/unwind.h describes, for x86-64. */
#pragma once

#include "compiler/abi/unwind.h"

enum unwind_method {
    UNWIND_BY_FRAME_POINTER, /* for code that the file does not describe */
    UNWIND_PLAIN,            /* the caller's stack pointer is `base` + `offset` */
    UNWIND_INDIRECT,         /* the caller's stack pointer is the word at that address, plus `extra` words */
    UNWIND_IN_REGISTER,      /* as UNWIND_PLAIN, but the return address is in register `extra` */
    UNWIND_PLT,
    UNWIND_SIGNAL,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN,
};

/* Indexes into struct pt_regs. */
enum {
    UNWIND_FP = 4,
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

/* Where a signal's ucontext_t has the registers. */
enum {
    SIGNAL_BP = 120,
    SIGNAL_BX = 128,
    SIGNAL_SP = 160,
    SIGNAL_IP = 168,
};

static inline enum step_outcome step_over_signal(word *registers, stack_reader *read, const void *memory) {
    word context = registers[UNWIND_SP];
    registers[UNWIND_FP] = read(memory, context + SIGNAL_BP);
    registers[UNWIND_BX] = read(memory, context + SIGNAL_BX);
    registers[UNWIND_SP] = read(memory, context + SIGNAL_SP);
    registers[UNWIND_IP] = read(memory, context + SIGNAL_IP);
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

static inline enum step_outcome apply_rule(struct unwind_cursor *cursor, union unwind_rule rule,
                                           stack_reader *read, const void *memory) {
    word *registers = cursor->registers;
    cursor->was_interrupted = rule.method == UNWIND_SIGNAL;
    if (rule.method == UNWIND_SIGNAL)
        return step_over_signal(registers, read, memory);
    if (rule.method >= UNWIND_OUTERMOST)
        return rule.method == UNWIND_OUTERMOST ? STEP_AT_END : STEP_FAILED;
    if (rule.method == UNWIND_BY_FRAME_POINTER && cursor->followed_frame_pointer && !registers[UNWIND_FP])
        return STEP_AT_END;
    cursor->followed_frame_pointer = rule.method == UNWIND_BY_FRAME_POINTER;
    if (rule.method == UNWIND_BY_FRAME_POINTER)
        rule = (union unwind_rule){.base = UNWIND_FP, .offset = 16, .saved_bp = -2};

    word sp = registers[rule.base] + rule.offset;
    if (rule.method == UNWIND_INDIRECT)
        sp = read(memory, sp) + rule.extra * sizeof(word);
    else if (rule.method == UNWIND_PLT && registers[UNWIND_IP] % 16 >= 11) /* after the entry's push */
        sp += sizeof(word);
    registers[UNWIND_IP] =
        rule.method == UNWIND_IN_REGISTER ? registers[rule.extra & 31] : read(memory, sp - sizeof(word));
    /* An epilogue's rules still name the slots of registers that it has popped, and they are intact. */
    if (rule.saved_bx)
        registers[UNWIND_BX] = read(memory, sp + rule.saved_bx * sizeof(word));
    if (rule.saved_bp)
        registers[UNWIND_FP] = read(memory, rule.saved_bp == SAVED_AT_BP ? registers[UNWIND_FP]
                                                                         : sp + rule.saved_bp * sizeof(word));
    registers[UNWIND_SP] = sp;
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

static inline void return_from_function(word *registers, stack_reader *read, const void *memory) {
    registers[UNWIND_IP] = read(memory, registers[UNWIND_SP]);
    registers[UNWIND_SP] += sizeof(word);
}

static inline bool is_64bit_code(const word *registers) {
    const uint16_t user_code_segment = 0x33;
    return (uint16_t)registers[UNWIND_CS] == user_code_segment;
}

static inline word without_signature(word address, word user_address_mask) {
    (void)user_address_mask;
    return address;
}

/* There is no link register. */
static inline word kernel_return_address(word link, word pc, stack_reader *read) {
    (void)link, (void)pc, (void)read;
    return 0;
}
