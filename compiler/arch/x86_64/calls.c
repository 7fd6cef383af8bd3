/* The registers of x86-64, and the System V calling convention. */
#include "compiler/target/architecture.h"

#include "compiler/abi/event.h"

#include <asm/ptrace.h>
#include <stddef.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RAX = 0,
    RDX = 1,
    RSP = 7,
    WORD_SIZE = 8,
    WORD_BITS = 64,
    FLOAT_ARGUMENT_REGISTERS = 8,
    DEEPEST_TYPE = 50
};

const char frame_at_entry[] = "__context(19)";
const char frame_at_return[] = "(__context(19) - 8)";

const char *register_expression(unsigned dwarf_number) {
    /* rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip */
    static const char *const expressions[] = {
        "__context(10)", "__context(12)", "__context(11)", "__context(5)", "__context(13)", "__context(14)",
        "__context(4)",  "__context(19)", "__context(9)",  "__context(8)", "__context(7)",  "__context(6)",
        "__context(3)",  "__context(2)",  "__context(1)",  "__context(0)", "__context(16)",
    };
    return dwarf_number < COUNT_OF(expressions) ? expressions[dwarf_number] : NULL;
}

static const unsigned argument_registers[ARGUMENT_REGISTERS] = {5, 4, 1, 2, 8, 9};

const char *argument_expression(unsigned n) {
    return register_expression(argument_registers[n]);
}

int register_word(const char *expression) {
    for (unsigned number = 0; expression && register_expression(number); number++)
        if (strcmp(expression, register_expression(number)) == 0)
            return (int)strtol(strchr(expression, '(') + 1, NULL, 10);
    return -1;
}

unsigned words_of(const struct ctype *type) {
    return (type->size + WORD_SIZE - 1) / WORD_SIZE;
}

void locate_in_pieces(struct cvariable *variable, cpiece_list pieces, const char *why_none) {
    enum ctype_kind kind = variable->type->kind;
    variable->in_memory = false;
    variable->expression = NULL;
    variable->why_unavailable = pieces.count ? "it is not in memory here" : why_none;
    if (pieces.count && (kind == CTYPE_STRUCT || kind == CTYPE_UNION)) {
        variable->expression = "0";
        variable->pieces = pieces;
    } else if (pieces.count == 1 && kind != CTYPE_ARRAY && pieces.items[0].size >= variable->type->size) {
        variable->expression = pieces.items[0].expression;
    }
}

/* How a value travels. Each word of a small one takes an integer register if it holds any integer. */
struct passing {
    bool is_in_memory, is_unknown;
    bool holds_integer[2];
};

static void classify(const struct ctype *type, uint64_t bit_offset, struct passing *passing, unsigned depth) {
    cmember_list members = ctype_members(type);
    if (depth > DEEPEST_TYPE || bit_offset >= 2 * WORD_BITS) {
        passing->is_unknown |= type->size > 0;
    } else if (type->kind == CTYPE_ARRAY) {
        const struct ctype *element = ctype_target(type);
        /* It may be a vector, which types do not tell from an array. */
        passing->is_unknown |= !depth;
        for (uint64_t i = 0; element->size && i < type->element_count && i < 2 * WORD_SIZE; i++)
            classify(element, bit_offset + i * 8 * element->size, passing, depth + 1);
    } else if (type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION) {
        vector_each (member, &members)
            classify(member->type, (bit_offset + member->bit_offset) & (member->bit_size ? -WORD_BITS : -1),
                     passing, depth + 1);
    } else if (type->size) {
        uint64_t size = type->is_complex ? type->size / 2 : type->size;
        passing->is_unknown |= size > WORD_SIZE || !size || bit_offset % (8 * size);
        passing->holds_integer[bit_offset / WORD_BITS] |= type->kind != CTYPE_FLOAT;
    }
}

static struct passing passing_of(const struct ctype *type) {
    struct passing passing = {.is_in_memory = words_of(type) > 2};
    if (passing.is_in_memory)
        passing.is_unknown = type->kind != CTYPE_STRUCT && type->kind != CTYPE_UNION;
    else
        classify(type, 0, &passing, 0);
    return passing;
}

/* Takes as many of the `registers` as the value needs, and returns the number. */
static unsigned take_registers(struct arena *arena, struct cvariable *value, struct passing passing,
                               const unsigned *registers) {
    cpiece_list pieces = {0};
    for (uint64_t word = 0; word < COUNT_OF(passing.holds_integer); word++)
        if (passing.holds_integer[word])
            vector_push(
                arena, &pieces,
                (struct cpiece){word * WORD_SIZE, WORD_SIZE, register_expression(registers[pieces.count])});
    locate_in_pieces(value, pieces, IN_FLOAT_REGISTER);
    return pieces.count;
}

void locate_parameters(struct arena *arena, struct prototype *prototype) {
    struct passing result = passing_of(prototype->result);
    bool is_scalar = prototype->result->kind == CTYPE_FLOAT || prototype->result->kind == CTYPE_INTEGER;
    bool is_certain = is_scalar || !result.is_unknown;
    unsigned integers = result.is_in_memory && !is_scalar,
             floats = 0; /* a large result's address comes first */
    uint64_t stack_offset = WORD_SIZE;

    vector_each (parameter, &prototype->parameters) {
        struct passing passing = passing_of(parameter->type);
        unsigned words = words_of(parameter->type);
        unsigned own_integers = passing.holds_integer[0] + passing.holds_integer[1];
        is_certain &= !passing.is_unknown;
        if (!is_certain) {
            parameter->why_unavailable = "its place follows from types that tapster cannot lay out";
        } else if (!passing.is_in_memory && integers + own_integers <= ARGUMENT_REGISTERS &&
                   floats + words - own_integers <= FLOAT_ARGUMENT_REGISTERS) {
            integers += take_registers(arena, parameter, passing, argument_registers + integers);
            floats += words - own_integers;
        } else {
            parameter->expression =
                arena_printf(arena, "(%s + %" PRIu64 ")", register_expression(RSP), stack_offset);
            parameter->in_memory = true;
            stack_offset += (uint64_t)words * WORD_SIZE;
        }
    }
}

struct cvariable locate_result(struct arena *arena, const struct ctype *type) {
    static const unsigned result_registers[] = {RAX, RDX};
    struct cvariable result = {.name = "return", .type = type, .survives_return = true};
    struct passing passing = passing_of(type);
    if (passing.is_unknown) {
        result.why_unavailable = "it is not returned in integer registers";
    } else if (passing.is_in_memory) {
        result.expression = register_expression(RAX);
        result.in_memory = true;
    } else {
        take_registers(arena, &result, passing, result_registers);
    }
    return result;
}
