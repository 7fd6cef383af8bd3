/* Globals that kernel handlers only add to, with ++, += or <<<, need no lock and no shared cache line.
 *
 * A handler adds to a "delta": a partial sum that belongs to its slot. Just below each slot are two
 * sets of deltas, the "halves", and handlers add to the half that control.epoch names. To read the globals,
 * the session switches to the other half, waits for the running handlers to end, and merges the old halves
 * into the totals, which kernel handlers never touch. This gives an exact snapshot across all such globals.
 *
 * The delta of an array is a table of its own, which grows like any other. */
#pragma once

#include "compiler/abi/table.h"

/* accumulator.merging describes a value to value_merge: its size in bytes, plus these flags. */
#define MERGES_STATISTIC ((word)1 << 32)
#define MERGES_SQUARES ((word)1 << 33)

struct accumulator {
    word totals;     /* ref of the total: a value, or the table of an array */
    uint32_t offset; /* of the delta, from the start of a half */
    word merging;
    word sketch;           /* the layout of the total's sketch (sketch.h), or 0 if it has none */
    struct fault overflow; /* raised if the totals have no room */

    /* Arrays only. */
    word shape, totals_shape; /* refs of struct table_shape; both lay entries out alike */
    uint32_t long_keys;       /* a bit for each string key that may hold a stack or a late name */
};
