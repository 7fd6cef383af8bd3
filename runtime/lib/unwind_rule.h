/* One step from a frame to its caller's on x86-64, for handlers and for the snapshots that they defer. */
#pragma once

#include "compiler/abi/unwind.h"
#include "runtime/lib/lib.h"

enum step_outcome {
    STEP_TAKEN,
    STEP_AT_END,
    STEP_FAILED,
};

/* Where a signal's ucontext_t has the registers. */
enum {
    SIGNAL_BP = 120,
    SIGNAL_BX = 128,
    SIGNAL_SP = 160,
    SIGNAL_IP = 168,
};

enum {
    POPPED_BYTES = 64
};

/* The word at an address of the stack, or 0. */
typedef word stack_reader(const void *memory, word address);

/* An address within the instruction that the frame is at: a call may be its function's last. */
INLINE word cursor_address(const struct unwind_cursor *cursor) {
    return cursor->registers[UNWIND_IP] - !cursor->was_interrupted;
}

/* Registers that an epilogue has popped lie below the stack pointer. */
INLINE word snapshot_start(const struct unwind_cursor *cursor) {
    return (cursor->registers[UNWIND_SP] & -sizeof(word)) - (cursor->was_interrupted ? POPPED_BYTES : 0);
}

INLINE enum step_outcome step_over_signal(word *registers, stack_reader *read, const void *memory) {
    word context = registers[UNWIND_SP];
    registers[UNWIND_BP] = read(memory, context + SIGNAL_BP);
    registers[UNWIND_BX] = read(memory, context + SIGNAL_BX);
    registers[UNWIND_SP] = read(memory, context + SIGNAL_SP);
    registers[UNWIND_IP] = read(memory, context + SIGNAL_IP);
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}

INLINE enum step_outcome step_to_caller(struct unwind_cursor *cursor, union unwind_rule rule,
                                        stack_reader *read, const void *memory) {
    word *registers = cursor->registers;
    cursor->was_interrupted = rule.method == UNWIND_SIGNAL;
    if (rule.method == UNWIND_SIGNAL)
        return step_over_signal(registers, read, memory);
    if (rule.method >= UNWIND_OUTERMOST)
        return rule.method == UNWIND_OUTERMOST ? STEP_AT_END : STEP_FAILED;
    if (rule.method == UNWIND_BY_FRAME_POINTER && cursor->followed_frame_pointer && !registers[UNWIND_BP])
        return STEP_AT_END;
    cursor->followed_frame_pointer = rule.method == UNWIND_BY_FRAME_POINTER;
    if (rule.method == UNWIND_BY_FRAME_POINTER)
        rule = (union unwind_rule){.base = UNWIND_BP, .offset = 16, .saved_bp = -2};

    word sp = registers[rule.base] + rule.offset;
    if (rule.method == UNWIND_INDIRECT)
        sp = read(memory, sp) + rule.extra * sizeof(word);
    else if (rule.method == UNWIND_PLT && registers[UNWIND_IP] % 16 >= 11) /* behind the entry's push */
        sp += sizeof(word);
    registers[UNWIND_IP] =
        rule.method == UNWIND_IN_REGISTER ? registers[rule.extra & 31] : read(memory, sp - sizeof(word));
    /* An epilogue's rules still name the slots of registers that it has popped, and they are intact. */
    if (rule.saved_bx)
        registers[UNWIND_BX] = read(memory, sp + rule.saved_bx * sizeof(word));
    if (rule.saved_bp)
        registers[UNWIND_BP] = read(memory, rule.saved_bp == SAVED_AT_BP ? registers[UNWIND_BP]
                                                                         : sp + rule.saved_bp * sizeof(word));
    registers[UNWIND_SP] = sp;
    return registers[UNWIND_IP] ? STEP_TAKEN : STEP_FAILED;
}
