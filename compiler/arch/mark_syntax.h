/* What the parsers of each architecture's operands share. A function that starts with "take" moves the text
 * past what it reads, and returns whether that was there. */
#pragma once

#include "compiler/arch/machine.h"
#include "compiler/arch/mark_arguments.h"

#include <ctype.h>
#include <stdlib.h>

/* The part of an argument behind the "@". Each architecture defines this. */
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

/* "-8", "table+16" or "16+table". */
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
