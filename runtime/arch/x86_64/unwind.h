/* What runtime/arch/unwind.h describes, for x86-64. A "word" of a 32-bit program has four bytes. */
#pragma once

#include "compiler/abi/unwind.h"
#include "runtime/arch/go_stacks.h"
#include "runtime/arch/x86_64/prologues.h"

enum unwind_method {
    UNWIND_BY_FRAME_POINTER, /* for code that the file does not describe; `extra` is an enum go_switch */
    UNWIND_PLAIN,            /* the caller's stack pointer is `base` + `offset` */
    UNWIND_INDIRECT,         /* the caller's stack pointer is the word at that address, plus `extra` words */
    UNWIND_IN_REGISTER,      /* as UNWIND_PLAIN, but the return address is in register `extra` */
    UNWIND_PLT,
    UNWIND_SIGNAL, /* `offset` leads to the saved stack pointer of a 32-bit program */
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN,
};

/* Indexes into struct pt_regs. */
enum {
    GO_CURRENT_G = 1,
    HOTSPOT_CALLER_SP = 2,
    UNWIND_FP = 4,
    UNWIND_BX = 5,
    UNWIND_OTHER_BASE = UNWIND_BX,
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

/* A 32-bit program's struct sigcontext, from its saved stack pointer. */
enum {
    SIGNAL32_BP = -4,
    SIGNAL32_BX = 4,
    SIGNAL32_IP = 28,
};

/* Where runtime.asmcgocall of Go 1.20 and older saves its goroutine, from the stack pointer. */
enum {
    CGO_CALL_DEPTH = 40,
    CGO_CALL_GOROUTINE = 48,
};

static inline bool is_32bit_code(const word *registers) {
    const uint16_t user32_code_segment = 0x23;
    return (uint16_t)registers[UNWIND_CS] == user32_code_segment;
}

UNWINDER enum step_outcome step_over_signal(word *registers, union unwind_rule rule, stack_reader *read,
                                            const void *memory) {
    word context = registers[UNWIND_SP];
    if (is_32bit_code(registers)) {
        context += rule.offset;
        registers[UNWIND_FP] = (uint32_t)read(memory, context + SIGNAL32_BP);
        registers[UNWIND_BX] = (uint32_t)read(memory, context + SIGNAL32_BX);
        registers[UNWIND_SP] = (uint32_t)read(memory, context);
        registers[UNWIND_IP] = (uint32_t)read(memory, context + SIGNAL32_IP);
    } else {
        registers[UNWIND_FP] = read(memory, context + SIGNAL_BP);
        registers[UNWIND_BX] = read(memory, context + SIGNAL_BX);
        registers[UNWIND_SP] = read(memory, context + SIGNAL_SP);
        registers[UNWIND_IP] = read(memory, context + SIGNAL_IP);
    }
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

UNWINDER void return_from_function(word *registers, stack_reader *read, const void *memory) {
    word address = read(memory, registers[UNWIND_SP]);
    registers[UNWIND_IP] = is_32bit_code(registers) ? (uint32_t)address : address;
    registers[UNWIND_SP] += is_32bit_code(registers) ? sizeof(uint32_t) : sizeof(word);
}

UNWINDER void leave_unbuilt_frame(word *registers, enum frame_state state, stack_reader *read,
                                  const void *memory) {
    if (state == FRAME_HAS_ONLY_LINK) {
        registers[UNWIND_FP] = read(memory, registers[UNWIND_SP]);
        registers[UNWIND_SP] += sizeof(word);
    }
    return_from_function(registers, read, memory);
}

/* Takes the step from a function without a rule, if its frame pointer does not lead to its caller. */
UNWINDER bool step_without_frame(word *registers, union unwind_rule rule, bool was_interrupted,
                                 stack_reader *read, const void *memory) {
    word sp = registers[UNWIND_SP];
    enum frame_state state = FRAME_IS_BUILT;
    if (rule.extra) {
        sp = sp_before_switch((enum go_switch)rule.extra, sp, registers[GO_CURRENT_G],
                              sp + CGO_CALL_GOROUTINE, sp + CGO_CALL_DEPTH, read, memory);
        state = sp ? FRAME_IS_ABSENT : FRAME_IS_BUILT;
    } else if (was_interrupted && !is_32bit_code(registers)) {
        state = state_of_frame(registers[UNWIND_IP], read(memory, sp), read, memory);
    }
    if (state == FRAME_IS_BUILT)
        return false;
    registers[UNWIND_SP] = sp;
    leave_unbuilt_frame(registers, state, read, memory);
    return true;
}

UNWINDER enum step_outcome apply_rule(struct unwind_cursor *cursor, union unwind_rule rule,
                                      stack_reader *read, const void *memory) {
    word *registers = cursor->registers;
    bool was_interrupted = cursor->was_interrupted;
    cursor->was_interrupted = rule.method == UNWIND_SIGNAL;
    if (rule.method == UNWIND_SIGNAL)
        return step_over_signal(registers, rule, read, memory);
    if (rule.method >= UNWIND_OUTERMOST)
        return rule.method == UNWIND_OUTERMOST ? STEP_AT_END : STEP_FAILED;
    if (rule.method == UNWIND_BY_FRAME_POINTER && cursor->followed_frame_pointer && !registers[UNWIND_FP])
        return STEP_AT_END;
    cursor->followed_frame_pointer = rule.method == UNWIND_BY_FRAME_POINTER;
    if (cursor->followed_frame_pointer && step_without_frame(registers, rule, was_interrupted, read, memory))
        return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;

    word size = is_32bit_code(registers) ? sizeof(uint32_t) : sizeof(word);
    word mask = is_32bit_code(registers) ? UINT32_MAX : UINT64_MAX;
    if (rule.method == UNWIND_BY_FRAME_POINTER)
        rule = (union unwind_rule){.base = UNWIND_FP, .offset = (int32_t)(2 * size), .saved_bp = -2};
    word sp = (registers[rule.base] + rule.offset) & mask;
    if (rule.method == UNWIND_INDIRECT)
        sp = (read(memory, sp) & mask) + rule.extra * size;
    else if (rule.method == UNWIND_PLT && registers[UNWIND_IP] % 16 >= 11) /* after the entry's push */
        sp += size;
    registers[UNWIND_IP] =
        mask & (rule.method == UNWIND_IN_REGISTER ? registers[rule.extra & 31] : read(memory, sp - size));
    /* An epilogue's rules still name the slots of registers that it has popped, and they are intact. */
    if (rule.saved_bx)
        registers[UNWIND_BX] = mask & read(memory, sp + rule.saved_bx * size);
    if (rule.saved_bp)
        registers[UNWIND_FP] = mask & read(memory, rule.saved_bp == SAVED_AT_BP ? registers[UNWIND_FP]
                                                                                : sp + rule.saved_bp * size);
    registers[UNWIND_SP] = sp;
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

static inline union plain_step plain_step_of(union unwind_rule rule, const word *registers) {
    word offset = (word)rule.offset / sizeof(word) - 1;
    word bp_depth = (word)-rule.saved_bp, bx_depth = (word)-rule.saved_bx;
    if (rule.method != UNWIND_PLAIN || is_32bit_code(registers) || rule.offset % sizeof(word) ||
        offset > UINT16_MAX || (bp_depth | bx_depth) > SAVED_REGISTER_WORDS)
        return (union plain_step){0};
    union plain_step step = {0};
    step.offset = (uint16_t)offset;
    step.rise = 1;
    step.base = rule.base;
    step.fp_depth = (uint8_t)(bp_depth ? bp_depth - 1 : 0);
    step.other_depth = (uint8_t)(bx_depth ? bx_depth - 1 : 0);
    return step;
}

static inline bool can_unwind(const word *registers) {
    (void)registers;
    return true;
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
