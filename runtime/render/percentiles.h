/* The percentiles of an exported statistic, and its sketch in a form that can be merged across hosts. */
#pragma once

#include "compiler/abi/table.h"
#include "compiler/base/vector.h"

struct percentile {
    int64_t share, value; /* see compiler/abi/sketch.h */
};

/* A bucket of a sketch that is not empty. */
struct sketch_bucket {
    int64_t middle, count;
};

struct percentiles {
    VECTOR(struct percentile) asked;
    VECTOR(struct sketch_bucket) buckets; /* in ascending order; only at the end of a run */
};

/* Returns a share as a percentage, such as "99.9". */
const char *percentage_text(struct arena *arena, int64_t share);

/* Reads a sketch from the script's memory, where nothing may be adding to it. */
void read_sketch(struct arena *arena, struct percentiles *percentiles, word newest_page);
/* Adds the buckets of `more`, and computes the percentiles again. `statistic` is that of all the values. If
 * the buckets do not cover them all, as one host asked for no percentile, `total` is left without any. */
void merge_percentiles(struct arena *arena, struct percentiles *total, const struct percentiles *more,
                       const struct statistic *statistic);
