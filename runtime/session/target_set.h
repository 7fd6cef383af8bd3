/* Fills the set behind target_set_pid() with the processes of -x and their existing descendants, whose forks
 * no handler has seen. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/base/diagnostics.h"
#include "compiler/base/options.h"

void fill_target_set(const struct program *program, const struct options *options);
/* Warns if -x names several processes and the script does not use target_set_pid(), as target() is only one
 * of them. */
void warn_of_ignored_targets(struct diagnostics *diagnostics, const struct program *program,
                             const struct options *options);
