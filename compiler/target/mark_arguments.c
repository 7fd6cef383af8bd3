#include "compiler/target/mark_arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    INSTRUCTION_POINTER_REGISTER = 16
};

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

static bool take(const char **text, char wanted) {
    bool is_there = **text == wanted;
    *text += is_there;
    return is_there;
}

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

static bool take_number(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, 0);
    *text = end;
    return true;
}

/* "-8", "table+16" or "16+table". */
static bool take_sum(struct arena *arena, const char **text, struct mark_argument *argument) {
    do {
        bool is_negative = !take(text, '+') && take(text, '-');
        uint64_t number;
        if (take_number(text, &number)) {
            argument->displacement += is_negative ? -number : number;
            continue;
        }
        const char *start = *text;
        while (isalnum((unsigned char)**text) || **text == '_' || **text == '.')
            ++*text;
        if (*text == start || is_negative || argument->symbol)
            return false;
        argument->symbol = arena_strndup(arena, start, *text - start);
    } while (**text == '+' || **text == '-');
    return true;
}

/* What follows the parenthesis of "(%rax)", "(%rax,%rdx,8)" or "(,%rdx,8)". */
static bool take_address_registers(const char **text, struct mark_argument *argument) {
    uint64_t scale = 1;
    if (**text != ',' && !take_whole_register(text, &argument->base))
        return false;
    if (take(text, ',') && (!take_whole_register(text, &argument->index) ||
                            (take(text, ',') && (!take_number(text, &scale) || scale > sizeof(uint64_t)))))
        return false;
    argument->scale = scale;
    /* "table(%rip)" is how the assembler writes the symbol's own address. */
    if (argument->base == INSTRUCTION_POINTER_REGISTER && argument->symbol)
        argument->base = NO_REGISTER;
    return take(text, ')');
}

static bool take_operand(struct arena *arena, const char **text, struct mark_argument *argument) {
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

/* "-4@" is a signed int and "8f@" a double, which is read as its bits. The oldest notes give no size. */
static void take_size(const char **text, struct mark_argument *argument) {
    const char *at = *text;
    bool is_signed = take(&at, '-');
    uint64_t size;
    if (!take_number(&at, &size))
        return;
    bool is_float = take(&at, 'f');
    if (take(&at, '@') && (size == 1 || size == 2 || size == 4 || size == 8)) {
        argument->size = size;
        argument->is_signed = is_signed && !is_float;
        *text = at;
    }
}

static struct mark_argument parse_argument(struct arena *arena, const char *text) {
    struct mark_argument argument = {
        .text = text, .size = sizeof(uint64_t), .is_signed = true, .base = NO_REGISTER, .index = NO_REGISTER};
    take_size(&text, &argument);
    argument.is_understood = take_operand(arena, &text, &argument) && !*text &&
                             argument.base != INSTRUCTION_POINTER_REGISTER &&
                             argument.index != INSTRUCTION_POINTER_REGISTER;
    return argument.is_understood ? argument : (struct mark_argument){.text = argument.text};
}

mark_argument_list parse_mark_arguments(struct arena *arena, const char *text) {
    mark_argument_list arguments = {0};
    while (*(text += strspn(text, " "))) {
        size_t length = strcspn(text, " ");
        vector_push(arena, &arguments, parse_argument(arena, arena_strndup(arena, text, length)));
        text += length;
    }
    return arguments;
}
