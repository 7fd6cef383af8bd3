/* Parses the arguments of a USDT mark, which its ELF note describes in the assembler's syntax. Each has the
 * form SIZE@OPERAND. For example, an int in a register is "-4@" followed by the register's name. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_REGISTER = -1
};

/* The argument's value, or its address if in_memory, is (base >> shift) + index * scale + symbol +
 * displacement. */
struct mark_argument {
    const char *text;
    bool is_understood; /* if not, only `text` is set */
    unsigned size;
    bool is_signed, in_memory;
    int base, index; /* in DWARF's numbering, or NO_REGISTER */
    unsigned shift, scale;
    const char *symbol; /* or NULL */
    uint64_t displacement;
};

typedef VECTOR(struct mark_argument) mark_argument_list;

/* Never fails: an argument that cannot be parsed is returned without is_understood. */
mark_argument_list parse_mark_arguments(struct arena *arena, const char *text);
