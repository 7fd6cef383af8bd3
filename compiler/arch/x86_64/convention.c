/* The System V calling convention. A value of up to two words goes in registers: each word takes an integer
 * register if it holds any integer, and otherwise a floating-point register. */
#include "compiler/arch/convention.h"

enum {
    WORD_SIZE = 8,
    FLOAT_ARGUMENT_REGISTERS = 8,
};

static unsigned count_words(const struct value_shape *shape) {
    return (shape->size + WORD_SIZE - 1) / WORD_SIZE;
}

static bool is_large(const struct value_shape *shape) {
    return count_words(shape) > 2;
}

/* Vectors, long doubles and 128-bit integers have rules of their own. */
static bool is_unknown(const struct value_shape *shape) {
    return is_large(shape) ? !shape->is_record
                           : shape->is_array || shape->is_irregular || shape->widest_scalar > WORD_SIZE;
}

static struct passing in_registers(const struct value_shape *shape, const unsigned *registers) {
    struct passing passing = {.kind = PASSED_IN_REGISTERS};
    for (unsigned word = 0; word < 2; word++)
        if (shape->holds_integer[word]) {
            passing.words[passing.word_count].offset = word * WORD_SIZE;
            passing.words[passing.word_count++].dwarf_number = *registers++;
        }
    return passing;
}

/* The address for a large result is a hidden first argument. */
struct argument_space start_arguments(const struct value_shape *result) {
    bool is_scalar = !result->is_record && !result->is_array;
    return (struct argument_space){.integers = is_large(result) && !is_scalar,
                                   .stack_offset = CALL_PUSHED_BYTES,
                                   .is_unknown = !is_scalar && is_unknown(result)};
}

struct passing pass_argument(struct argument_space *space, const struct value_shape *shape) {
    static const unsigned registers[] = {C_ARGUMENT_REGISTERS};
    space->is_unknown |= is_unknown(shape);
    if (space->is_unknown)
        return (struct passing){.kind = PASSED_SOMEHOW};
    unsigned integers = shape->holds_integer[0] + shape->holds_integer[1];
    unsigned floats = count_words(shape) - integers;
    if (!is_large(shape) && space->integers + integers <= ARGUMENT_REGISTERS &&
        space->floats + floats <= FLOAT_ARGUMENT_REGISTERS) {
        struct passing passing = in_registers(shape, registers + space->integers);
        space->integers += integers;
        space->floats += floats;
        return passing;
    }
    struct passing passing = {.kind = PASSED_ON_STACK, .stack_offset = space->stack_offset};
    space->stack_offset += (uint64_t)count_words(shape) * WORD_SIZE;
    return passing;
}

struct passing pass_result(const struct value_shape *shape) {
    static const unsigned registers[] = {RAX, RDX};
    if (is_unknown(shape))
        return (struct passing){.kind = PASSED_SOMEHOW};
    if (is_large(shape))
        return (struct passing){.is_by_address = true, .word_count = 1, .words[0].dwarf_number = RAX};
    return in_registers(shape, registers);
}
