/* Steps through machine code, and tells what each instruction does. */
#pragma once

#include "compiler/arch/machine.h"

#include <stdbool.h>

/* Where the processor goes after an instruction. */
enum flow {
    FLOW_ONWARD,
    FLOW_JUMP,
    FLOW_CONDITIONAL_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_TRAP,
};

enum {
    UNCONDITIONAL = -1
};

struct cursor {
    const uint8_t *bytes; /* the code from `start` to `end` */
    uint64_t start, end;
    uint64_t address, next; /* of the instruction last decoded, and of the one after it */
    enum flow flow;
    uint64_t target; /* of a direct jump or call; otherwise 0 */
    /* For a conditional jump, what the tapsets pass to __jump_is_taken(). Otherwise it is UNCONDITIONAL. */
    int64_t condition;
};

/* Decodes the instruction at `next`. Fails at the end of the code, or if the instruction's length is not
 * certain. */
bool advance(struct cursor *cursor);

static inline bool is_jump(const struct cursor *cursor) {
    return cursor->flow == FLOW_JUMP || cursor->flow == FLOW_CONDITIONAL_JUMP;
}

/* A "holder" is storage through which the analysis can follow a value: an integer register, by its DWARF
 * number, or one of the stack slots just above the stack pointer. A set of holders has a bit for each. */
enum {
    FIRST_STACK_SLOT = 32,
    STACK_SLOTS = 16,
    STACK_SLOT_BYTES = 4,
    NO_HOLDER = FIRST_STACK_SLOT + STACK_SLOTS,
};

#define HOLDER(number) ((uint64_t)1 << (number))
#define ALL_HOLDERS (HOLDER(NO_HOLDER) - 1)
#define ALL_STACK_SLOTS (ALL_HOLDERS & -HOLDER(FIRST_STACK_SLOT))

/* The holder that starts at this offset from the stack pointer. */
static inline unsigned stack_slot_at(int64_t offset) {
    bool is_slot = (uint64_t)offset / STACK_SLOT_BYTES < STACK_SLOTS && offset % STACK_SLOT_BYTES == 0;
    return is_slot ? FIRST_STACK_SLOT + offset / STACK_SLOT_BYTES : NO_HOLDER;
}

static inline uint64_t stack_slots_overlapping(int64_t offset, unsigned size) {
    uint64_t slots = 0;
    for (int64_t slot = 0; slot < STACK_SLOTS; slot++)
        if (slot * STACK_SLOT_BYTES < offset + size && offset < (slot + 1) * STACK_SLOT_BYTES)
            slots |= HOLDER(FIRST_STACK_SLOT + slot);
    return slots;
}

/* What an instruction reads and writes. Only the instructions that compilers commonly use are known in
 * detail. For the rest, `reads` has too few holders and `writes` too many, which errs on the safe side. */
struct usage {
    uint64_t reads;  /* registers whose values it certainly needs */
    uint64_t writes; /* holders that it may change; for a call, only the registers of the result */
    bool stores;     /* it may write to memory */
    bool is_move;    /* it only loads, copies or clears a register */
    bool checks_canary;
    unsigned copy_count;
    struct holder_copy {
        unsigned from, to;
        bool is_whole; /* all 64 bits */
    } copies[2];
};

struct usage usage_of(const struct cursor *cursor);
