/* Splits the arguments of a mark, and leaves each operand to the architecture. */
#include "compiler/arch/mark_arguments.h"
#include "compiler/arch/mark_syntax.h"

#include <string.h>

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
                             argument.base != DWARF_INSTRUCTION_POINTER &&
                             argument.index != DWARF_INSTRUCTION_POINTER;
    return argument.is_understood ? argument : (struct mark_argument){.text = argument.text};
}

/* Spaces separate the arguments, except within brackets. */
static size_t argument_length(const char *text) {
    size_t length = strcspn(text, " [");
    if (text[length] == '[')
        length += strcspn(text + length, "]");
    return length + strcspn(text + length, " ");
}

mark_argument_list parse_mark_arguments(struct arena *arena, const char *text) {
    mark_argument_list arguments = {0};
    while (*(text += strspn(text, " "))) {
        size_t length = argument_length(text);
        vector_push(arena, &arguments, parse_argument(arena, arena_strndup(arena, text, length)));
        text += length;
    }
    return arguments;
}
