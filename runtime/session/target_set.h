/* Gives target_set_pid() the processes of -x and their descendants that were running before any handler did.
 */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

void fill_target_set(const struct program *program, const struct options *options);
/* A script that compares with target() sees only one of several. */
void warn_of_ignored_targets(struct diagnostics *diagnostics, const struct program *program,
                             const struct options *options);
