/* What runtime/arch/unwind.h describes, for arm64. */
#pragma once

#include "compiler/abi/unwind.h"
#include "runtime/arch/go_stacks.h"

enum unwind_method {
    UNWIND_BY_FRAME_POINTER, /* for code that the file does not describe; `return_at` is an enum go_switch */
    UNWIND_PLAIN,            /* the return address is in the frame */
    UNWIND_IN_REGISTER,      /* it is in a register, as in a leaf function or before the prologue */
    UNWIND_INJECTED,         /* as UNWIND_PLAIN, for a call that Go's signal handler has faked */
    UNWIND_SIGNAL,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN,
};

/* Indexes into struct pt_regs. */
enum {
    HOTSPOT_CALLER_SP = 19,
    GO_CURRENT_G = 28,
    UNWIND_FP = 29,
    UNWIND_OTHER_BASE = UNWIND_FP, /* there is none */
    UNWIND_LR = 30,
    UNWIND_SP = 31,
    UNWIND_IP = 32,
    UNWIND_PSTATE = 33,
};

enum {
    RULE_OFFSET_BITS = 24
};

/* GCC saves the return address at the bottom of a frame, which may be far from the caller's stack pointer.
 * The frame pointer is next to it. All distances are in words. */
union unwind_rule {
    word packed;
    struct {
        word method : 3, base : 5;
        word frame_words : RULE_OFFSET_BITS; /* from register `base` up to the caller's stack pointer */
        /* From the caller's stack pointer down to the return address; or the register that holds it. */
        word return_at : RULE_OFFSET_BITS;
        /* From the return address's slot, or else from the caller's stack pointer; 0 if unchanged. */
        int64_t saved_fp : 8;
    };
};

/* A signal frame is a siginfo_t and a ucontext_t, which has x0 to x30, sp and pc from this offset on. */
enum {
    SIGNAL_REGISTERS = 312
};

UNWINDER enum step_outcome step_over_signal(word *registers, stack_reader *read, const void *memory) {
    word saved = registers[UNWIND_SP] + SIGNAL_REGISTERS;
    for (unsigned index = UNWIND_FP; index <= UNWIND_IP; index++)
        registers[index] = read(memory, saved + index * sizeof(word));
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

enum {
    SAVE_LINK = 0xa9bf7bfd,         /* stp x29, x30, [sp, #-16]! */
    SET_FRAME_POINTER = 0x910003fd, /* mov x29, sp */
    PLAIN_RETURN = 0xd65f03c0,
};

/* At these instructions the frame pointer is the caller's, and following it would skip the caller. */
static inline bool is_outside_frame(uint32_t instruction) {
    return instruction == SAVE_LINK || instruction == SET_FRAME_POINTER || instruction == PLAIN_RETURN;
}

/* Moves the stack pointer back to the goroutine's stack, and returns the rule that holds there. Returns the
 * rule unchanged if that fails. */
UNWINDER union unwind_rule undo_go_switch(word *registers, union unwind_rule rule, stack_reader *read,
                                          const void *memory) {
    word sp = registers[UNWIND_SP];
    sp = sp_before_switch((enum go_switch)rule.return_at, sp, registers[GO_CURRENT_G], sp, sp + sizeof(word),
                          read, memory);
    if (!sp)
        return rule;
    registers[UNWIND_SP] = sp;
    return (union unwind_rule){.method = UNWIND_PLAIN,
                               .base = UNWIND_SP,
                               .frame_words = rule.frame_words,
                               .return_at = rule.frame_words,
                               .saved_fp = -1};
}

UNWINDER enum step_outcome apply_rule(struct unwind_cursor *cursor, union unwind_rule rule,
                                      stack_reader *read, const void *memory) {
    word *registers = cursor->registers;
    bool has_link_register = cursor->was_interrupted, is_sp_guessed = cursor->followed_frame_pointer;
    if (rule.method == UNWIND_BY_FRAME_POINTER && rule.return_at) {
        rule = undo_go_switch(registers, rule, read, memory);
        is_sp_guessed &= rule.method == UNWIND_BY_FRAME_POINTER;
    }
    cursor->was_interrupted = rule.method == UNWIND_SIGNAL || rule.method == UNWIND_INJECTED;
    cursor->followed_frame_pointer = rule.method == UNWIND_BY_FRAME_POINTER;
    if (rule.method == UNWIND_SIGNAL)
        return step_over_signal(registers, read, memory);
    if (rule.method >= UNWIND_OUTERMOST)
        return rule.method == UNWIND_OUTERMOST ? STEP_AT_END : STEP_FAILED;
    if (rule.method == UNWIND_BY_FRAME_POINTER && is_sp_guessed && !registers[UNWIND_FP])
        return STEP_AT_END;
    if (rule.method == UNWIND_BY_FRAME_POINTER && has_link_register &&
        is_outside_frame(read(memory, registers[UNWIND_IP]))) {
        registers[UNWIND_IP] = registers[UNWIND_LR];
        return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
    }
    if (rule.method == UNWIND_BY_FRAME_POINTER)
        rule = (union unwind_rule){.base = UNWIND_FP, .frame_words = 2, .return_at = 1, .saved_fp = -1};

    word sp = registers[rule.base] + rule.frame_words * sizeof(word);
    word slot = sp - rule.return_at * sizeof(word);
    if (rule.method == UNWIND_IN_REGISTER) {
        slot = sp;
        registers[UNWIND_IP] = has_link_register ? registers[rule.return_at % 32] : 0;
    } else {
        /* A frame pointer does not tell where its frame ends, so after following one, sp is only a guess. Use
         * this function's frame pointer instead, which points to its saved x29 and x30. */
        if (is_sp_guessed && rule.saved_fp == -1) {
            slot = registers[UNWIND_FP] + sizeof(word);
            sp = slot + rule.return_at * sizeof(word);
        }
        registers[UNWIND_IP] = read(memory, slot);
    }
    if (rule.saved_fp)
        registers[UNWIND_FP] = read(memory, slot + rule.saved_fp * sizeof(word));
    /* The signal handler has pushed the link register of the code that it interrupted. */
    if (rule.method == UNWIND_INJECTED) {
        registers[UNWIND_LR] = read(memory, sp);
        sp += 2 * sizeof(word);
    }
    registers[UNWIND_SP] = sp;
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

static inline void return_from_function(word *registers, stack_reader *read, const void *memory) {
    (void)read, (void)memory;
    registers[UNWIND_IP] = registers[UNWIND_LR];
}

static inline void leave_unbuilt_frame(word *registers, enum frame_state state, stack_reader *read,
                                       const void *memory) {
    (void)state;
    return_from_function(registers, read, memory);
}

/* Only the simplest case is told apart: in a prologue the stack is reported as broken, and at a return
 * instruction the frame is gone. The epilogue polls for a safepoint before that, with three instructions. */
UNWINDER enum frame_state state_of_hotspot_frame(word ip, word prologue_left, stack_reader *read,
                                                 const void *memory) {
    if ((uint32_t)read(memory, ip) == PLAIN_RETURN)
        return FRAME_IS_ABSENT;
    bool is_leaving = false;
    for (word ahead = 1; ahead <= 4; ahead++)
        is_leaving |= (uint32_t)read(memory, ip + ahead * sizeof(uint32_t)) == PLAIN_RETURN;
    return prologue_left || is_leaving ? FRAME_IS_UNKNOWN : FRAME_IS_BUILT;
}

/* A stub without a frame leaves no sign of that on the stack. */
static inline enum frame_state state_of_hotspot_stub(word ip, word top, stack_reader *read,
                                                     const void *memory) {
    (void)ip, (void)top, (void)read, (void)memory;
    return FRAME_IS_UNKNOWN;
}

/* A 32-bit program describes its frames in .ARM.exidx, and its two instruction sets keep their frame pointers
 * in different registers. */
static inline bool can_unwind(const word *registers) {
    const word aarch32_mode = 0x10;
    return !(registers[UNWIND_PSTATE] & aarch32_mode);
}

/* Pointer authentication keeps its signature in the bits that addresses do not use. */
static inline word without_signature(word address, word user_address_mask) {
    return address & user_address_mask;
}

/* The kernel's code lies within 2 GB, so `pc` supplies the bits that a signature may have replaced. A
 * function that has saved the link register may use it for anything, so this checks that a bl or a blr
 * precedes the address. */
static inline word kernel_return_address(word link, word pc, stack_reader *read) {
    word address = pc + (int32_t)(link - pc);
    uint32_t before = read(NULL, address - sizeof before);
    return (before & 0xfc000000) == 0x94000000 || (before & 0xfffffc1f) == 0xd63f0000 ? address : 0;
}

static inline union plain_step plain_step_of(union unwind_rule rule, const word *registers) {
    (void)registers;
    word offset = (word)rule.frame_words - rule.return_at, fp_depth = (word)-rule.saved_fp;
    if (rule.method != UNWIND_PLAIN || (offset | rule.return_at) > UINT16_MAX || !rule.return_at ||
        fp_depth > SAVED_REGISTER_WORDS)
        return (union plain_step){0};
    union plain_step step = {0};
    step.offset = (uint16_t)offset;
    step.rise = (uint16_t)rule.return_at;
    step.base = rule.base;
    step.fp_depth = (uint8_t)fp_depth;
    return step;
}
