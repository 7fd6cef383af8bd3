/* Globals that kernel handlers only add to, with ++, += or <<<, need no lock and no shared cache line.
 *
 * Each slot has two blocks of deltas just below it, and handlers add to the one that control.epoch names.
 * To read, the session flips the epoch, waits for running handlers to leave, and folds the old blocks into
 * the totals, which only it touches: an exact snapshot across all such globals.
 *
 * For an array, a block holds a small table. Keys that do not fit there, and those of nested handlers, go
 * to the epoch's spill table under a lock. */
#pragma once

#include "compiler/abi/table.h"

struct accumulator {
    word totals;     /* ref of the value, or of the table */
    uint32_t offset; /* within a block, of the value or the table */
    uint32_t value_size;
    bool is_array, is_statistic, has_squares;
    uint32_t long_keys; /* a bit for each string key that may hold a stack or a late name */

    /* Arrays only. An element's delta has a word behind it: when it was first added to. */
    struct table small;  /* of CPU 0 in epoch 0 */
    uint32_t small_size; /* from one such table's buckets and entries to the next's */
    word spill;          /* ref of two tables */
    word spill_lock;
    struct fault overflow;
};
