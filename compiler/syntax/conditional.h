/* The second half of the preprocessor: %( condition %? tokens %: tokens %). */
#pragma once

#include "compiler/syntax/macro.h"

struct open_conditional {
    struct location location;
    bool in_else_branch;
};

/* Zero it, and open the expander. */
struct preprocessor {
    struct expander expander;
    VECTOR(struct open_conditional) open;
};

/* The next token that survives. An invalid one is an error here. */
struct token preprocessor_next(struct preprocessor *preprocessor);

/* Reads a .stpm file, in which conditionals choose among definitions. Returns its macros by name. */
struct dictionary read_macro_library(struct syntax_context *context, const struct source *source);
