/* -F: the run goes on in a process of its own. */
#pragma once

#include "runtime/session/session.h"

/* Returns true in the new process, whose messages join its output once the probes are armed. The first
 * process prints the new one's id at that moment and exits, with a failure if that moment never comes. */
bool go_to_background(struct diagnostics *diagnostics, struct run_options *run);
