/* One step from a frame to its caller's. Handlers use it, and so does user space for the stack snapshots that
 * they send. */
#pragma once

#include "runtime/arch/unwind.h"
#include "runtime/lib/lib.h"

enum {
    POPPED_BYTES = 64
};

/* Returns an address within the frame's current instruction. A return address is lowered by one, since the
 * call may be its function's last instruction. */
INLINE word cursor_address(const struct unwind_cursor *cursor) {
    return cursor->registers[UNWIND_IP] - !cursor->was_interrupted;
}

/* Returns the lowest address that a snapshot needs. Registers that an epilogue has popped lie below the stack
 * pointer. */
INLINE word snapshot_start(const struct unwind_cursor *cursor) {
    return (cursor->registers[UNWIND_SP] & -sizeof(word)) - (cursor->was_interrupted ? POPPED_BYTES : 0);
}

INLINE enum step_outcome step_to_caller(struct unwind_cursor *cursor, union unwind_rule rule,
                                        stack_reader *read, const void *memory) {
    enum step_outcome outcome = apply_rule(cursor, rule, read, memory);
    cursor->registers[UNWIND_IP] =
        without_signature(cursor->registers[UNWIND_IP], CONTROL->user_address_mask);
    return outcome;
}

/* Whether a step leaves the stack incomplete. A frame pointer of 0 does not mark the end in generated code,
 * where no thread starts, nor in a missing file, which may keep anything in that register. */
INLINE bool is_broken_step(enum step_outcome outcome, bool is_generated_or_missing) {
    return outcome == STEP_FAILED || (outcome == STEP_AT_END && is_generated_or_missing);
}
