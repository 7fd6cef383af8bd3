/* Grows the pool (compiler/abi/pool.h) before handlers run out of it, up to a budget that is a share of the
 * free memory.
 *
 * On reaching the budget it ends the run as exit() would. The last merge and the end probes may then take as
 * much again. */
#pragma once

#include "compiler/base/options.h"
#include "runtime/load/load.h"

/* Only one can be open, as the routines reach it through a global. Returns 0 or a negative errno value. */
int growth_open(const struct maps *maps, const struct program *program, const struct options *options);
/* The memory of private tables, which no BPF code sees, reaches from this ref to REF_SPACE. */
word growth_private_start(void);
/* Reports an error if lack of memory ended the run. */
void growth_report(struct diagnostics *diagnostics);
/* Call it before maps_close. It does nothing if growth_open was not called. */
void growth_close(void);
