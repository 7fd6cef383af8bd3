/* The first half of the preprocessor: @define, and the expansion of macros. */
#pragma once

#include "compiler/base/dictionary.h"
#include "compiler/syntax/scanner.h"

struct macro {
    struct location location;
    size_t parameter_count;
    struct dictionary parameters; /* maps each name to its position, a size_t */
    token_list body;
};

struct expander {
    struct syntax_context *context;
    struct scanner scanner;
    struct dictionary macros; /* those of this file, by name without the @ */
    bool is_macro_library;    /* nothing is expanded, and each @define is left to the caller */
    bool is_skipping;         /* in a branch that is not taken, where @define is ignored */

    token_list pending; /* results of expansions, with the next token last */
    size_t expanded_tokens;
    token_list arguments;           /* of the call being expanded, end to end */
    VECTOR(size_t) argument_bounds; /* argument n lies between bounds n and n + 1 */
};

void expander_open(struct expander *expander, struct syntax_context *context, const struct source *source);
struct token expander_next(struct expander *expander);

/* Reads what follows an @define. */
void expander_define(struct expander *expander);
