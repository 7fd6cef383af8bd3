/* Compiles POSIX extended regular expressions to the tables that runtime/lib's matcher walks. */
#pragma once

#include "compiler/text/blob.h"

/* With `captures`, the table is for the routine regex_capture, and otherwise for regex_match. Returns NULL on
 * success, or a message that says what is wrong with the pattern. */
const char *compile_regex(struct arena *arena, const char *pattern, bool captures, struct blob *table);
