/* Go's calling convention. Each scalar within a value takes a register of its own. A value that does not fit
 * in the remaining registers goes on the stack as a whole. */
#include "compiler/target/architecture.h"
#include "compiler/target/go.h"

#include <inttypes.h>

enum {
    WORD_SIZE = 8,
    DEEPEST_TYPE = 50,
};

static const unsigned integer_registers[] = {GO_ARGUMENT_REGISTERS};

struct assignment {
    struct arena *arena;
    unsigned integers, floats; /* registers taken */
    uint64_t stack_size, spill_size;
};

static uint64_t aligned(uint64_t offset, uint64_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

static uint64_t alignment_of(const struct ctype *type, unsigned depth) {
    if (type->kind == CTYPE_ARRAY)
        return alignment_of(ctype_target(type), depth);
    if (type->kind != CTYPE_STRUCT)
        return type->size && type->size < WORD_SIZE ? type->size : WORD_SIZE;
    uint64_t most = 1;
    cmember_list members = ctype_members(type);
    vector_each (member, &members) {
        uint64_t own = depth < DEEPEST_TYPE && most < WORD_SIZE ? alignment_of(member->type, depth + 1) : 1;
        most = own > most ? own : most;
    }
    return most;
}

static bool take_registers(struct assignment *assignment, const struct ctype *type, uint64_t offset,
                           cpiece_list *pieces, unsigned depth) {
    if (depth > DEEPEST_TYPE || (type->kind == CTYPE_ARRAY && type->element_count > 1))
        return false;
    if (type->kind == CTYPE_ARRAY)
        return !type->element_count ||
               take_registers(assignment, ctype_target(type), offset, pieces, depth + 1);
    if (type->kind == CTYPE_FLOAT)
        return (assignment->floats += type->is_complex ? 2 : 1) <= GO_FLOAT_REGISTERS;
    if (type->kind == CTYPE_STRUCT) {
        cmember_list members = ctype_members(type);
        vector_each (member, &members)
            if (!take_registers(assignment, member->type, offset + member->bit_offset / 8, pieces, depth + 1))
                return false;
        return true;
    }
    if (assignment->integers == COUNT_OF(integer_registers))
        return false;
    vector_push(
        assignment->arena, pieces,
        (struct cpiece){offset, type->size, register_expression(integer_registers[assignment->integers++])});
    return true;
}

static void assign(struct assignment *assignment, struct cvariable *value, bool is_spilled) {
    const struct ctype *type = value->type;
    struct assignment trial = *assignment;
    cpiece_list pieces = {0};
    if (type->size && take_registers(&trial, type, 0, &pieces, 0)) {
        *assignment = trial;
        locate_in_pieces(value, pieces, IN_FLOAT_REGISTER);
        if (is_spilled)
            assignment->spill_size = aligned(assignment->spill_size, alignment_of(type, 0)) + type->size;
        return;
    }
    uint64_t offset = aligned(assignment->stack_size, alignment_of(type, 0));
    /* The first word on the stack is for the return address, even where the call leaves that in a register.
     */
    value->expression =
        arena_printf(assignment->arena, "(%s + %" PRIu64 ")", frame_at_entry(), WORD_SIZE + offset);
    value->in_memory = true;
    assignment->stack_size = offset + type->size;
}

uint64_t locate_go_values(struct arena *arena, cvariable_list *parameters, cvariable_list *results,
                          bool has_registers) {
    struct assignment assignment = {.arena = arena};
    cvariable_list *lists[] = {parameters, results};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assignment.integers = has_registers ? 0 : COUNT_OF(integer_registers);
        assignment.floats = has_registers ? 0 : GO_FLOAT_REGISTERS;
        vector_each (value, lists[i])
            assign(&assignment, value, lists[i] == parameters);
        assignment.stack_size = aligned(assignment.stack_size, WORD_SIZE);
    }
    return assignment.stack_size + aligned(assignment.spill_size, WORD_SIZE);
}
