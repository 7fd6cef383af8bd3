/* Exact snapshots of the globals that kernel handlers only add to (compiler/abi/accumulator.h). */
#pragma once

#include "compiler/abi/program.h"

/* Gives each CPU its tables. It must come before any handler runs. */
void deltas_open(const struct program *program);

/* Sends further additions to the other half, and returns the epoch of the one that was in use. */
word deltas_flip(void);
/* Folds a half into the totals and empties it. No handler may still be adding to it.
 * An array that overflows is reported as a handler's error is. */
void deltas_collect(const struct program *program, word epoch);

void merge_statistics(struct statistic *total, const struct statistic *delta);
