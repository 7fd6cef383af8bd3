/* Finds out, once something has failed, whether the kernel is too old. Distributions add features to old
 * releases, so each is tried. */
#pragma once

#include "compiler/abi/program.h"

/* Reports the first feature that the kernel lacks, if there is one. `bytecode` may be NULL. */
bool report_missing_feature(const struct bytecode *bytecode, struct diagnostics *diagnostics);
