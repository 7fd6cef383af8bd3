/* Finds out, once something has failed, whether the kernel is too old. Distributions backport features to old
 * releases, so each feature is tested and the version is ignored. */
#pragma once

#include "compiler/abi/program.h"

/* Returns the name of the first feature that the kernel lacks, or NULL. It tests those that most scripts
 * need, and then those that `bytecode` needs, which may be NULL. */
const char *missing_kernel_feature(const struct bytecode *bytecode);
/* Returns whether a missing feature was found and reported. */
bool report_missing_feature(const struct bytecode *bytecode, struct diagnostics *diagnostics);
