/* Operands in AT&T syntax: "%eax", "$5" and "-16(%rbp,%rdx,8)". */
#include "compiler/arch/mark_syntax.h"

#include <string.h>

/* In DWARF's order. The last name in each of the first four rows is that of the second byte. */
static const char *const register_names[][5] = {
    {"rax", "eax", "ax", "al", "ah"},
    {"rdx", "edx", "dx", "dl", "dh"},
    {"rcx", "ecx", "cx", "cl", "ch"},
    {"rbx", "ebx", "bx", "bl", "bh"},
    {"rsi", "esi", "si", "sil"},
    {"rdi", "edi", "di", "dil"},
    {"rbp", "ebp", "bp", "bpl"},
    {"rsp", "esp", "sp", "spl"},
    {"r8", "r8d", "r8w", "r8b"},
    {"r9", "r9d", "r9w", "r9b"},
    {"r10", "r10d", "r10w", "r10b"},
    {"r11", "r11d", "r11w", "r11b"},
    {"r12", "r12d", "r12w", "r12b"},
    {"r13", "r13d", "r13w", "r13b"},
    {"r14", "r14d", "r14w", "r14b"},
    {"r15", "r15d", "r15w", "r15b"},
    {"rip"},
};

enum register_part {
    PART_WHOLE = 0,
    PART_SECOND_BYTE = 4,
    PART_COUNT
};

static bool take_register(const char **text, int *number, int *part) {
    if (!take(text, '%'))
        return false;
    size_t length = 0;
    while (isalnum((unsigned char)(*text)[length]))
        length++;
    for (*number = 0; *number < (int)COUNT_OF(register_names); ++*number)
        for (*part = 0; *part < PART_COUNT && register_names[*number][*part]; ++*part)
            if (strlen(register_names[*number][*part]) == length &&
                strncmp(register_names[*number][*part], *text, length) == 0) {
                *text += length;
                return true;
            }
    return false;
}

static bool take_whole_register(const char **text, int *number) {
    int part;
    return take_register(text, number, &part) && part == PART_WHOLE;
}

/* Parses what follows the opening parenthesis of "(%rax)", "(%rax,%rdx,8)" or "(,%rdx,8)". */
static bool take_address_registers(const char **text, struct mark_argument *argument) {
    uint64_t scale = 1;
    if (**text != ',' && !take_whole_register(text, &argument->base))
        return false;
    if (take(text, ',') && (!take_whole_register(text, &argument->index) ||
                            (take(text, ',') && (!take_number(text, &scale) || scale > sizeof(uint64_t)))))
        return false;
    argument->scale = scale;
    /* "table(%rip)" is how the assembler writes the symbol's own address. */
    if (argument->base == RIP && argument->symbol)
        argument->base = NO_REGISTER;
    return take(text, ')');
}

bool take_operand(struct arena *arena, const char **text, struct mark_argument *argument) {
    if (take(text, '$'))
        return take_sum(arena, text, argument);
    if (**text == '%') {
        int part = PART_WHOLE;
        bool is_known = take_register(text, &argument->base, &part);
        argument->shift = part == PART_SECOND_BYTE ? 8 : 0;
        return is_known;
    }
    argument->in_memory = true;
    return (**text == '(' || take_sum(arena, text, argument)) &&
           (!take(text, '(') || take_address_registers(text, argument));
}
