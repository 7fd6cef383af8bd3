/* The languages whose frames tapster weaves into user stacks (compiler/abi/languages.h).
 * doc/contributing/languages.md says how to add a language or a version. */
#pragma once

#include "runtime/symbols/language_reader.h"

/* Indexed by enum language, whose first value has no reader. */
extern const struct language_reader *const language_readers[LANGUAGE_COUNT];

/* Whether a file has a name that interpreters usually have. Others are recognised too, but only once a
 * handler has met them. */
bool is_named_like_interpreter(const char *path);
