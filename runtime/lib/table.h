/* What the routines for arrays share. */
#pragma once

#include "compiler/abi/table.h"
#include "runtime/lib/pool.h"

#define SHAPE(ref) HEAP(struct table_shape, ref)
#define TABLE(ref) HEAP(struct table, ref)
/* For an entry that is not far, or its copy. */
#define ENTRY(ref) HEAP(struct table_entry, ref)
#define ENTRY_FIELD(ref, field) ((ref) + offsetof(struct table_entry, field))

/* Returns the entry itself if it lies within the heap. A far entry is copied to the slot's copy number
 * `which`, 0 or 1, and that is returned. Uses two call frames. */
INLINE word entry_in_heap(word slot, word shape, word entry, word which) {
    if (!is_far(entry))
        return entry;
    word copy = slot + CONTROL->entry_copy_offsets[which];
    table_copy_entry(slot, shape, entry, copy);
    return copy;
}

INLINE void merge_statistics(struct statistic *total, const struct statistic *delta) {
    if (!delta->count)
        return;
    if (!total->count || delta->min < total->min)
        total->min = delta->min;
    if (!total->count || delta->max > total->max)
        total->max = delta->max;
    total->count = (int64_t)((word)total->count + (word)delta->count);
    int64_t sum = (int64_t)((word)total->sum + (word)delta->sum);
    /* It has wrapped if its sign differs from that of both terms. */
    int64_t has_wrapped = ((sum ^ total->sum) & (sum ^ delta->sum)) >> 63;
    total->carries += delta->carries + (has_wrapped & (delta->sum >> 63 | 1));
    total->sum = sum;
}
