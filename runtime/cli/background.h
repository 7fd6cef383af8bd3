/* -F: the run goes on in a process of its own. */
#pragma once

#include "runtime/session/session.h"

/* Returns true in the new process, whose messages go to its output file once the probes are armed. At that
 * moment the first process prints the new one's id and exits. It exits with a failure if the probes are never
 * armed. */
bool go_to_background(struct diagnostics *diagnostics, struct run_options *run);
