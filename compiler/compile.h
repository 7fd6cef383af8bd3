/* The compiler's entry point: it turns the text of a script into a program. The compiler never calls
 * bpf(). */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/base/options.h"

/* Returns NULL after reporting errors. With options->last_pass set, prints that pass's result to
 * `listing` and returns a program with no hooks. */
struct program *compile(struct arena *arena, struct diagnostics *diagnostics, const struct options *options,
                        const struct source *source, FILE *listing);
