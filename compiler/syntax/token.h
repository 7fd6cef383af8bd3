/* A token, as it passes from the scanner through macros and conditionals to the grammar. */
#pragma once

#include "compiler/syntax/tree.h"

struct token {
    int kind; /* a character, or a TOKEN_ of grammar.y */
    enum operator_kind op;
    struct location location;
    /* The token as written, with three exceptions: a string has its decoded value, embedded C has the text
     * between %{ and %}, and a TOKEN_INVALID has the error message. */
    const char *text;
    int64_t number; /* a number's value; a string's length, as it may hold NULs */
    uint16_t macro_depth;
    bool follows_space;
    bool from_library_macro, from_built_in_macro;
};

typedef VECTOR(struct token) token_list;
