/* Parses text into trees, through the lexer, the preprocessor and the grammar. Errors stop the
 * compilation. */
#pragma once

#include "compiler/syntax/context.h"
#include "compiler/syntax/tree.h"

struct script *parse_script(struct syntax_context *context, const struct source *source);

/* Parses text that the compiler has generated. The text may use the macros of the tapsets. */
struct node *parse_expression(struct syntax_context *context, const char *text);
/* Returns a NODE_BLOCK. */
struct node *parse_statements(struct syntax_context *context, const char *text);
/* For -l and -L, whose text is only probe points. Returns them as a probe with an empty handler. */
const struct probe *parse_points(struct syntax_context *context, const struct source *source);
