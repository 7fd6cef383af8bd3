/* Advice on the syntax that people bring from C, Python, awk and other tracers. */
#pragma once

#include "compiler/syntax/token.h"

/* Returns advice on what to write instead of an unexpected token, or NULL. `expected` is the error message's
 * list of what the parser would have accepted. */
const char *remedy_for_syntax(const char *expected, const struct token *token);
