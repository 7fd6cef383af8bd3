/* The arguments of a USDT mark, which its note describes in the assembler's syntax. Each is a size and
 * an operand, such as "-4@" and a register for an int. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    NO_REGISTER = -1
};

/* Its value, or its address if in_memory, is (base >> shift) + index * scale + symbol + displacement. */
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

/* Takes any text. */
mark_argument_list parse_mark_arguments(struct arena *arena, const char *text);
