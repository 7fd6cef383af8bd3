/* Globals that kernel handlers only add to, with ++, += or <<<, need no lock and no shared cache line.
 *
 * Each slot has two halves of deltas just below it, and handlers add to the one that control.epoch names.
 * To read, the session swaps the halves, waits for running handlers to leave, and folds the old halves into
 * the totals, which kernel handlers never touch: an exact snapshot across all such globals.
 *
 * For an array, a half holds a table of its own, which grows like any other. */
#pragma once

#include "compiler/abi/table.h"

/* What value_merge needs to know of a value: its size, and these. */
#define MERGES_STATISTIC ((word)1 << 32)
#define MERGES_SQUARES ((word)1 << 33)

struct accumulator {
    word totals;     /* ref of the value, or of the table */
    uint32_t offset; /* within a half, of the value or the table */
    word merging;

    /* Arrays only. */
    word shape, totals_shape; /* refs; the entries of the two have one layout */
    uint32_t long_keys;       /* a bit for each string key that may hold a stack or a late name */
    struct fault overflow;
};
