/* Reads what tapsets/traits.stpm declares about the library. */
#pragma once

#include "compiler/syntax/library.h"

/* The string that the macro of that name stands for, or NULL if there is no such macro. */
const char *library_trait(struct library *library, const char *macro);
/* Whether the pattern of that macro matches a function with that name and number of arguments. */
bool has_trait(struct library *library, const char *macro, const char *function, size_t argument_count);
