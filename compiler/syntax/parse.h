/* Text to trees: the lexer, the preprocessor and the grammar. Errors stop the compilation. */
#pragma once

#include "compiler/base/options.h"
#include "compiler/syntax/tree.h"

struct syntax_context {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    struct library *library; /* for the macros of .stpm files */

    /* For preprocessor conditions. kernel_config returns "y", "m", a value, or "" if unset. */
    const char *kernel_release, *architecture;
    const char *(*kernel_config)(void *kernel, const char *name);
    void *kernel;
};

struct script *parse_script(struct syntax_context *context, const struct source *source);

/* For text that the compiler generates. It may use library macros. */
struct node *parse_expression(struct syntax_context *context, const char *text);
/* Returns a NODE_BLOCK. */
struct node *parse_statements(struct syntax_context *context, const char *text);
/* For -l and -L, whose text is only probe points. Returns them as a probe with an empty handler. */
const struct probe *parse_points(struct syntax_context *context, const struct source *source);
