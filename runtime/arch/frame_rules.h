/* Makes the rules of runtime/arch/unwind.h from what a file says about its frames. */
#pragma once

#include "compiler/abi/unwind.h"
#include "compiler/base/bytes.h"
#include "runtime/arch/go_stacks.h"

#include <gelf.h>

/* Where a function has put a register of its caller's. */
struct saved_register {
    enum {
        SAVED_NOWHERE, /* the register has not changed */
        SAVED_IN_FRAME,
        SAVED_IN_REGISTER,
        SAVED_AT_EXPRESSION,
        SAVED_AS_UNDEFINED,
        SAVED_SOMEHOW,
    } kind;
    int64_t number; /* an offset from the caller's stack pointer, or a register's number in DWARF */
    struct bytes expression;
};

/* The registers that a rule can restore. TRACKED_SPARE is one that some code uses as the base of its
 * frame. */
enum tracked_register {
    TRACKED_RETURN_ADDRESS,
    TRACKED_FRAME_POINTER,
    TRACKED_SPARE,
    TRACKED_COUNT,
};

/* One row of DWARF's call frame information. */
struct frame_row {
    /* The caller's stack pointer is a register plus an offset, unless an expression gives it. */
    uint64_t base;
    int64_t offset;
    struct bytes expression;
    struct saved_register saved[TRACKED_COUNT];
    bool is_signal_frame;
    bool is_32bit; /* so its registers have the numbers of the 32-bit architecture */
};

/* Whether rules can be made for the code of such a file. */
bool has_unwindable_code(const GElf_Ehdr *header);
/* Returns the register's number in DWARF. */
uint64_t tracked_column(const struct frame_row *row, enum tracked_register tracked);

word rule_for_row(const struct frame_row *row);
/* For a Go function that has lowered the stack pointer by `size`. `is_injected` says that it is one whose
 * call a signal handler fakes. */
word rule_for_go_frame(int32_t size, bool is_injected);
/* For the part of a Go function that may run on another stack than its frame of that size is on. */
word rule_for_go_switch(int32_t size, enum go_switch kind);

typedef void rule_taker(const void *context, word start, word end, word rule);

/* Calls `add` with rules for code that the toolchain and the kernel leave without any. Addresses are
 * link-time ones. */
void add_missing_rules(Elf *elf, rule_taker *add, const void *context);
