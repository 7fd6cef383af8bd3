/* Adds up the globals that kernel handlers only add to (compiler/abi/accumulator.h). */
#pragma once

#include "compiler/abi/program.h"

typedef VECTOR(word) slot_list;

/* Folds a half of each of the slots into the totals and empties it. No handler may still be adding to it.
 * An array that overflows is reported as a handler's error is. */
void deltas_collect(const struct program *program, slot_list slots, word half);
