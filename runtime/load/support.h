/* Finds out, once something has failed, whether the kernel is too old. Distributions add features to old
 * releases, so each is tried. */
#pragma once

#include "compiler/abi/program.h"

/* The first that it lacks of those that most scripts need, and then of those that `bytecode` does, which may
 * be NULL. Returns NULL if it has them all. */
const char *missing_kernel_feature(const struct bytecode *bytecode);
/* Returns whether there was one to report. */
bool report_missing_feature(const struct bytecode *bytecode, struct diagnostics *diagnostics);
