/* Libraries that are loaded only by the options that need them, so that a plain run starts without them.
 *
 * A user lists the symbols in a macro, and expands it with each of the two below: into a struct of
 * pointers with the types that the library's header declares, and into their names. */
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
/* What to do if that fails. */
const char *library_remedy(struct arena *arena, const struct optional_library *library);
