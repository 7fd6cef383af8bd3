/* The registers of x86-64, and the System V calling convention. */
#include "compiler/target/architecture.h"

#include "compiler/abi/event.h"

#include <asm/ptrace.h>
#include <stddef.h>

#include <inttypes.h>

enum {
    RAX = 0,
    RSP = 7,
    WORD_SIZE = 8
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

unsigned words_of(const struct ctype *type) {
    return (type->size + WORD_SIZE - 1) / WORD_SIZE;
}

/* Whether the type holds only integers and pointers, each at its natural alignment. */
static bool is_plain(const struct ctype *type) {
    if (type->kind == CTYPE_ARRAY)
        return is_plain(ctype_target(type));
    cmember_list members = ctype_members(type);
    vector_each (member, &members) {
        const struct ctype *part = member->type;
        bool is_scalar = part->kind == CTYPE_INTEGER || part->kind == CTYPE_POINTER;
        if (!is_plain(part) || (is_scalar && !member->bit_size && member->bit_offset % (8 * part->size)))
            return false;
    }
    return type->kind != CTYPE_FLOAT && !(type->kind == CTYPE_INTEGER && type->size > WORD_SIZE);
}

void locate_parameters(struct arena *arena, struct prototype *prototype) {
    static const unsigned argument_registers[ARGUMENT_REGISTERS] = {5, 4, 1, 2, 8, 9};
    unsigned next_register = words_of(prototype->result) > 2; /* the address for a large result */
    uint64_t stack_offset = WORD_SIZE;
    bool is_certain = words_of(prototype->result) > 2 || prototype->result->kind == CTYPE_FLOAT ||
                      prototype->result->kind == CTYPE_INTEGER || is_plain(prototype->result);

    vector_each (parameter, &prototype->parameters) {
        unsigned words = words_of(parameter->type);
        is_certain &= is_plain(parameter->type);
        if (!is_certain) {
            parameter->why_unavailable = "its place follows from types that tapster cannot lay out";
        } else if (words <= 2 && next_register + words <= ARGUMENT_REGISTERS) {
            if (words == 1)
                parameter->expression = register_expression(argument_registers[next_register]);
            else
                parameter->why_unavailable = "it is a struct that is not passed in one register";
            next_register += words;
        } else {
            parameter->expression =
                arena_printf(arena, "(%s + %" PRIu64 ")", register_expression(RSP), stack_offset);
            parameter->in_memory = true;
            stack_offset += (uint64_t)words * WORD_SIZE;
        }
    }
}

struct cvariable locate_result(const struct ctype *type) {
    struct cvariable result = {.name = "return", .type = type, .survives_return = true};
    result.in_memory = words_of(type) > 2;
    if (result.in_memory || (words_of(type) == 1 && is_plain(type)))
        result.expression = register_expression(RAX);
    else
        result.why_unavailable = "it is not returned in one integer register";
    return result;
}

const struct syscall_multiplexer syscall_multiplexers[] = {
    {102, offsetof(struct pt_regs, rbx), SYSCALL_FIRST_MULTIPLEXED, 32},      /* socketcall */
    {117, offsetof(struct pt_regs, rbx), SYSCALL_FIRST_MULTIPLEXED + 32, 31}, /* ipc */
    {0},
};

const unsigned syscall_number_register = offsetof(struct pt_regs, orig_rax);

/* thread_info.status. Since Linux 5.11 it follows two longs at the start of the task, whatever the
 * configuration; knowing that spares most system call scripts the reading of BTF. */
const unsigned thread_status_offset = 2 * sizeof(long);
