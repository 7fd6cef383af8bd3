/* Operands as GCC and clang write them: "x0", "5", "[sp, 16]" and "[x0, x1, lsl 3]". */
#include "compiler/arch/mark_syntax.h"

#include <string.h>

static bool take_text(const char **text, const char *wanted) {
    bool is_there = strncmp(*text, wanted, strlen(wanted)) == 0;
    *text += is_there ? strlen(wanted) : 0;
    return is_there;
}

/* Such as "x3", if the letter is 'x'. */
static bool take_numbered(const char **text, char letter, int *number) {
    const char *at = *text;
    uint64_t found;
    if (!take(&at, letter) || !take_number(&at, &found) || found > DWARF_RETURN_ADDRESS)
        return false;
    *text = at;
    *number = (int)found;
    return true;
}

static bool take_whole_register(const char **text, int *number) {
    if (!take_text(text, "sp"))
        return take_numbered(text, 'x', number);
    *number = DWARF_STACK_POINTER;
    return true;
}

static bool take_constant(struct arena *arena, const char **text, struct mark_argument *argument) {
    take(text, '#');
    return !isalpha((unsigned char)**text) && take_sum(arena, text, argument);
}

/* Parses what follows the comma after the base register. */
static bool take_offset(struct arena *arena, const char **text, struct mark_argument *argument) {
    enum {
        LARGEST_SHIFT = 3
    };
    /* The register holds the page of the symbol, and this is the rest of its address. */
    if (take_text(text, "#:lo12:") || take_text(text, ":lo12:")) {
        argument->base = NO_REGISTER;
        return take_sum(arena, text, argument);
    }
    if (!take_numbered(text, 'x', &argument->index))
        return take_constant(arena, text, argument);
    uint64_t shift = 0;
    if ((take_text(text, ", lsl #") || take_text(text, ", lsl ")) &&
        (!take_number(text, &shift) || shift > LARGEST_SHIFT))
        return false;
    argument->scale = 1U << shift;
    return true;
}

bool take_operand(struct arena *arena, const char **text, struct mark_argument *argument) {
    argument->in_memory = take(text, '[');
    if (argument->in_memory)
        return take_whole_register(text, &argument->base) &&
               (!take_text(text, ", ") || take_offset(arena, text, argument)) && take(text, ']');
    return take_text(text, "xzr") || take_text(text, "wzr") || take_whole_register(text, &argument->base) ||
           take_numbered(text, 'w', &argument->base) || take_constant(arena, text, argument);
}
