/* The AAPCS64 calling convention. Up to four floating-point numbers of one size take floating-point
 * registers, even in a struct. Any other value of up to two words takes integer registers, and a larger one
 * is passed by its address. */
#include "compiler/arch/convention.h"

#include <sys/param.h>

enum {
    WORD_SIZE = 8,
    FLOAT_ARGUMENT_REGISTERS = 8,
    MOST_FLOATS_IN_VALUE = 4,
    RESULT_ADDRESS_REGISTER = 8,
};

static unsigned count_float_registers(const struct value_shape *shape) {
    if (shape->is_array)
        return shape->size == WORD_SIZE || shape->size == 2UL * WORD_SIZE;
    uint64_t count = shape->float_size ? shape->size / shape->float_size : 0;
    return count <= MOST_FLOATS_IN_VALUE ? count : 0;
}

static bool is_large(const struct value_shape *shape) {
    return !count_float_registers(shape) && shape->size > 2UL * WORD_SIZE;
}

static struct passing in_registers(unsigned first, unsigned count) {
    return (struct passing){.word_count = count, .words = {{0, first}, {WORD_SIZE, first + 1}}};
}

/* The address for a large result has a register of its own. */
struct argument_space start_arguments(const struct value_shape *result) {
    (void)result;
    return (struct argument_space){0};
}

struct passing pass_argument(struct argument_space *space, const struct value_shape *shape) {
    bool is_by_address = is_large(shape);
    space->is_unknown |= shape->is_irregular && !is_by_address;
    if (space->is_unknown)
        return (struct passing){.kind = PASSED_SOMEHOW};
    unsigned floats = count_float_registers(shape);
    unsigned words = is_by_address ? 1 : howmany(shape->size, WORD_SIZE);
    unsigned alignment = !is_by_address && shape->widest_scalar > WORD_SIZE ? 2 : 1; /* in words */

    /* Once a value does not fit in the registers of its kind, no later value gets one of them. */
    struct passing passing;
    bool fits;
    if (floats) {
        passing = in_registers(0, 0);
        fits = (space->floats += floats) <= FLOAT_ARGUMENT_REGISTERS;
    } else {
        space->integers = roundup(space->integers, alignment);
        passing = in_registers(space->integers, words);
        fits = (space->integers += words) <= ARGUMENT_REGISTERS;
    }
    if (!fits) {
        passing =
            (struct passing){.kind = PASSED_ON_STACK,
                             .stack_offset = roundup(space->stack_offset, (uint64_t)alignment * WORD_SIZE)};
        space->stack_offset = passing.stack_offset + (uint64_t)words * WORD_SIZE;
    }
    passing.is_by_address = is_by_address;
    return passing;
}

struct passing pass_result(const struct value_shape *shape) {
    if (!is_large(shape))
        return pass_argument(&(struct argument_space){0}, shape);
    struct passing passing = in_registers(RESULT_ADDRESS_REGISTER, 1);
    passing.is_by_address = passing.is_gone_at_return = true;
    return passing;
}
