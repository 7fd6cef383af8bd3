/* The second half of the preprocessor: %( condition %? tokens %: tokens %). */
#pragma once

#include "compiler/syntax/macro.h"

struct open_conditional {
    struct location location;
    bool in_else_branch;
};

/* To start one, zero it and call expander_open() on its expander. */
struct preprocessor {
    struct expander expander;
    VECTOR(struct open_conditional) open;
};

/* Returns the next token that no conditional drops. Stops with an error if that token is a TOKEN_INVALID. */
struct token preprocessor_next(struct preprocessor *preprocessor);

/* Reads a .stpm file, in which conditionals choose among definitions. Returns its macros by name. */
struct dictionary read_macro_library(struct syntax_context *context, const struct source *source);
