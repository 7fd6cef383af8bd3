/* Turns --cgroup, --container, --target-namespaces and --sysroot into the cgroup, the namespaces and the root
 * directory that the run uses. With --remote, each host does that for itself. */
#pragma once

#include "runtime/cli/option_table.h"

void resolve_confinement(struct parser *parser);
