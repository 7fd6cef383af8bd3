/* A host's end of --remote. Standard input brings the script's name and text, each ended by a NUL, and
 * then a byte each second for as long as the run should go on. */
#pragma once

#include "compiler/base/diagnostics.h"

/* Reads the script. From then on the process gets SIGTERM once standard input ends, or is silent for
 * that long. Returns NULL after reporting a failure. */
const struct source *lifeline_open(struct arena *arena, struct diagnostics *diagnostics, int64_t patience_ns);
/* Returns false after reporting that silence stopped the run. */
bool lifeline_has_held(struct diagnostics *diagnostics);
