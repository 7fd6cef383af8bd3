/* Helpers for each architecture's parser of USDT operands. A function whose name starts with "take" returns
 * whether the text starts with what it expects, and moves the text past that. */
#pragma once

#include "compiler/arch/machine.h"
#include "compiler/arch/mark_arguments.h"

#include <ctype.h>
#include <stdlib.h>

/* Parses the part of an argument after the "@". Each architecture defines this function. */
bool take_operand(struct arena *arena, const char **text, struct mark_argument *argument);

static inline bool take(const char **text, char wanted) {
    bool is_there = **text == wanted;
    *text += is_there;
    return is_there;
}

static inline bool take_number(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *number = strtoull(*text, &end, 0);
    *text = end;
    return true;
}

/* Parses a sum such as "-8", "table+16" or "16+table". */
static inline bool take_sum(struct arena *arena, const char **text, struct mark_argument *argument) {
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
