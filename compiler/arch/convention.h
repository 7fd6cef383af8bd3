/* The C calling convention: where a function finds its arguments, and where it leaves its result. */
#pragma once

#include "compiler/arch/machine.h"

#include <stdbool.h>

/* The properties of a type that decide how it is passed. Its "scalars" are the integers, pointers and
 * floating-point numbers within it, and a complex number counts as two. */
struct value_shape {
    uint64_t size;
    bool is_record;    /* a struct or a union */
    bool is_array;     /* an array that is passed by value can only be a vector */
    bool is_irregular; /* a scalar is misaligned, or the type is too deep to examine */
    uint64_t widest_scalar;
    uint64_t float_size;   /* if all scalars are floating-point numbers of one size; otherwise 0 */
    bool holds_integer[2]; /* for each of the first two words */
};

enum passing_kind {
    PASSED_IN_REGISTERS,
    PASSED_ON_STACK,
    PASSED_SOMEHOW, /* tapster cannot tell from the type */
};

struct passing {
    enum passing_kind kind;
    bool is_by_address;     /* what is passed is a pointer to the value */
    bool is_gone_at_return; /* for a result: the register holds that pointer only at the function's start */
    uint64_t stack_offset;  /* from the stack pointer at the function's first instruction */
    /* The words that are in integer registers. Any others are in floating-point registers. */
    unsigned word_count;
    struct {
        unsigned offset, dwarf_number;
    } words[2];
};

/* The registers and stack space that a call's arguments have used so far. */
struct argument_space {
    unsigned integers, floats;
    uint64_t stack_offset;
    bool is_unknown;
};

/* To lay out a call, start with the type of its result, and then call pass_argument() for each parameter in
 * order. */
struct argument_space start_arguments(const struct value_shape *result);
struct passing pass_argument(struct argument_space *space, const struct value_shape *shape);
struct passing pass_result(const struct value_shape *shape);
