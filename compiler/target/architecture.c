/* Turns what compiler/arch says of registers and calls into script expressions. */
#include "compiler/target/architecture.h"

#include "compiler/arch/convention.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    WORD_SIZE = 8,
    WORD_BITS = 64,
    DEEPEST_TYPE = 50,
    LARGEST_VALUE_IN_REGISTERS = 64,
};

#define CONTEXT_WORD(index) "__context(" #index ")"
#define TEN_CONTEXT_WORDS(tens)                                                                     \
    CONTEXT_WORD(tens##0), CONTEXT_WORD(tens##1), CONTEXT_WORD(tens##2), CONTEXT_WORD(tens##3),     \
        CONTEXT_WORD(tens##4), CONTEXT_WORD(tens##5), CONTEXT_WORD(tens##6), CONTEXT_WORD(tens##7), \
        CONTEXT_WORD(tens##8), CONTEXT_WORD(tens##9)

static const char *const context_words[] = {TEN_CONTEXT_WORDS(), TEN_CONTEXT_WORDS(1), TEN_CONTEXT_WORDS(2),
                                            TEN_CONTEXT_WORDS(3)};
_Static_assert(COUNT_OF(context_words) >= REGISTER_WORDS, "each register needs an expression");

const char *register_expression(unsigned dwarf_number) {
    int word = word_of_register(dwarf_number);
    return word < 0 ? NULL : context_words[word];
}

const char *frame_at_entry(void) {
    return register_expression(DWARF_STACK_POINTER);
}

const char *frame_at_return(struct arena *arena) {
    return arena_printf(arena, "(%s - %d)", frame_at_entry(), CALL_PUSHED_BYTES);
}

unsigned argument_register_number(unsigned n) {
    static const unsigned registers[ARGUMENT_REGISTERS] = {C_ARGUMENT_REGISTERS};
    return registers[n];
}

const char *argument_expression(unsigned n) {
    return register_expression(argument_register_number(n));
}

int register_word(const char *expression) {
    for (int word = 0; expression && word < REGISTER_WORDS; word++)
        if (strcmp(expression, context_words[word]) == 0)
            return word;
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

static void add_scalar(const struct ctype *type, uint64_t bit_offset, struct value_shape *shape) {
    uint64_t size = type->is_complex ? type->size / 2 : type->size;
    bool is_float = type->kind == CTYPE_FLOAT;
    shape->is_irregular |= !size || bit_offset % (8 * size);
    shape->float_size = is_float && (!shape->widest_scalar || shape->float_size == size) ? size : 0;
    shape->widest_scalar = MAX(shape->widest_scalar, size);
    if (bit_offset / WORD_BITS < COUNT_OF(shape->holds_integer))
        shape->holds_integer[bit_offset / WORD_BITS] |= !is_float;
}

static void add_scalars(const struct ctype *type, uint64_t bit_offset, struct value_shape *shape,
                        unsigned depth) {
    cmember_list members = ctype_members(type);
    if (depth > DEEPEST_TYPE || bit_offset / 8 >= shape->size) {
        shape->is_irregular |= type->size > 0;
    } else if (type->kind == CTYPE_ARRAY) {
        const struct ctype *element = ctype_target(type);
        for (uint64_t i = 0; element->size && i < MIN(type->element_count, shape->size); i++)
            add_scalars(element, bit_offset + i * 8 * element->size, shape, depth + 1);
    } else if (type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION) {
        vector_each (member, &members)
            add_scalars(member->type,
                        (bit_offset + member->bit_offset) & (member->bit_size ? -WORD_BITS : -1), shape,
                        depth + 1);
    } else if (type->size) {
        add_scalar(type, bit_offset, shape);
    }
}

static struct value_shape shape_of(const struct ctype *type) {
    struct value_shape shape = {.size = type->size,
                                .is_record = type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION,
                                .is_array = type->kind == CTYPE_ARRAY};
    if (type->size <= LARGEST_VALUE_IN_REGISTERS)
        add_scalars(type, 0, &shape, 0);
    return shape;
}

static void locate_passed(struct arena *arena, struct cvariable *value, const struct passing *passing,
                          bool is_user_space) {
    if (passing->kind == PASSED_ON_STACK) {
        value->expression =
            arena_printf(arena, "(%s + %" PRIu64 ")", frame_at_entry(), passing->stack_offset);
        if (passing->is_by_address)
            value->expression =
                arena_printf(arena, "__read_%s(%s, 8)", is_user_space ? "user" : "kernel", value->expression);
        value->in_memory = true;
    } else if (passing->is_by_address) {
        value->expression = register_expression(passing->words[0].dwarf_number);
        value->in_memory = true;
    } else {
        cpiece_list pieces = {0};
        for (unsigned i = 0; i < passing->word_count; i++)
            vector_push(arena, &pieces,
                        (struct cpiece){passing->words[i].offset, WORD_SIZE,
                                        register_expression(passing->words[i].dwarf_number)});
        locate_in_pieces(value, pieces, IN_FLOAT_REGISTER);
    }
}

void locate_parameters(struct arena *arena, struct prototype *prototype, bool is_user_space) {
    struct value_shape result = shape_of(prototype->result);
    struct argument_space space = start_arguments(&result);
    vector_each (parameter, &prototype->parameters) {
        struct value_shape shape = shape_of(parameter->type);
        struct passing passing = pass_argument(&space, &shape);
        if (passing.kind == PASSED_SOMEHOW)
            parameter->why_unavailable = "where it is passed depends on types that tapster cannot lay out";
        else
            locate_passed(arena, parameter, &passing, is_user_space);
    }
}

struct cvariable locate_result(struct arena *arena, const struct ctype *type) {
    struct cvariable result = {.name = "return", .type = type, .survives_return = true};
    struct value_shape shape = shape_of(type);
    struct passing passing = pass_result(&shape);
    if (passing.kind == PASSED_IN_REGISTERS)
        locate_passed(arena, &result, &passing, false);
    else
        result.why_unavailable = "it is not returned in integer registers";
    if (passing.is_gone_at_return)
        result.expression = arena_printf(arena, "@entry(%s)", result.expression);
    return result;
}
