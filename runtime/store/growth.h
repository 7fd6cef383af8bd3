/* Grows the pool (compiler/abi/pool.h) ahead of the handlers that take from it, up to a share of the free
 * memory.
 *
 * There it ends the run as exit() would. The last merge and the end probes may then take as much again. */
#pragma once

#include "compiler/base/options.h"
#include "runtime/load/load.h"

/* Only one can be open, as the routines find it by themselves. Returns 0 or a negative errno value. */
int growth_open(const struct maps *maps, const struct program *program, const struct options *options);
/* The memory of private tables reaches from this ref to REF_SPACE. */
word growth_private_start(void);
/* Says so as an error if lack of memory ended the run. */
void growth_report(struct diagnostics *diagnostics);
/* Also if none is open. It comes before maps_close. */
void growth_close(void);
