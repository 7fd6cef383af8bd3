/* What every stage of parsing needs. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

struct syntax_context {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;

    /* The tapsets; library_open() sets both fields. find_macro takes a name without its @, and returns NULL
     * if no .stpm file defines it. */
    struct library *library;
    const struct macro *(*find_macro)(struct library *library, const char *name);

    /* For preprocessor conditions. kernel_config returns "y", "m", a value, or "" if unset. */
    const char *kernel_release, *architecture;
    const char *(*kernel_config)(void *kernel, const char *name);
    void *kernel;
};
