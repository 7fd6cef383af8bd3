/* Adds up the globals that kernel handlers only add to (compiler/abi/accumulator.h). */
#pragma once

#include "compiler/abi/program.h"

typedef VECTOR(word) slot_list;

/* Merges one half of each slot's deltas into the totals, and empties it. No handler may still be adding to
 * that half. An array that overflows is reported like a handler's error. */
void deltas_collect(const struct program *program, slot_list slots, word half);
