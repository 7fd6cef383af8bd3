/* Libraries that are loaded only by the options that need them, so that a plain run starts without them.
 *
 * Each library's header here lists its symbols in a macro. SYMBOL_POINTER expands that list into a struct of
 * pointers with the right types, and SYMBOL_NAME into the names to look up. */
#pragma once

#include "compiler/base/arena.h"
#include "compiler/base/diagnostics.h"

#define SYMBOL_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define SYMBOL_NAME(name) #name,

struct optional_library {
    const char *file, *package;
    const char *purpose;
    const char *const *names; /* NULL-terminated */
    void *pointers;
};

/* Returns false after reporting which package is missing. */
bool load_library(const struct optional_library *library, struct diagnostics *diagnostics);
/* Returns advice for the user when load_library fails. */
const char *library_remedy(struct arena *arena, const struct optional_library *library);
