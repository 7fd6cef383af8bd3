/* Advice on the syntax that people bring from C, Python, awk and other tracers. */
#pragma once

#include "compiler/syntax/token.h"

/* What to write instead of a token that cannot stand where it does, or NULL. `expected` is the error's list
 * of what could. */
const char *remedy_for_syntax(const char *expected, const struct token *token);
