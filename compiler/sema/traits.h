/* Reads what tapsets/traits.stpm declares about the library. */
#pragma once

#include "compiler/syntax/library.h"

/* Returns the string that the named macro expands to, or NULL if there is no such macro. */
const char *library_trait(struct library *library, const char *macro);
/* Whether the pattern in the named macro matches a function with this name and number of arguments. */
bool has_trait(struct library *library, const char *macro, const char *function, size_t argument_count);
