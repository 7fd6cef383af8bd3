/* Compiles lists of named numbers to the tables that the routines name_of and flag_names search.
 *
 * A list is words between spaces: NAME=VALUE, or NAME alone for one more than the value before it.
 * Values are written as in C. For flags, NAME=VALUE/MASK applies where (flags & MASK) == VALUE, and the
 * mask is otherwise the value; NAME=0 names the absence of all flags. Flags print in the list's order,
 * and each takes its bits away from those that follow. */
#pragma once

#include "compiler/text/blob.h"

/* Sets `longest` to the length of the longest name. Returns NULL on success, or a message that says what is
 * wrong with the list. */
const char *compile_names(struct arena *arena, const char *list, struct blob *table, size_t *longest);
