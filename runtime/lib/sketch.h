/* The arithmetic of sketches (compiler/abi/sketch.h), which merging across hosts also needs. */
#pragma once

#include "compiler/abi/sketch.h"
#include "compiler/abi/table.h"
#include "runtime/lib/lib.h"

INLINE int64_t middle_of_bucket(word bucket) {
    bool is_negative = bucket < SKETCH_BUCKET_OF_ZERO;
    word distance = is_negative ? SKETCH_BUCKET_OF_ZERO - bucket : bucket - SKETCH_BUCKET_OF_ZERO;
    word shift = distance < SKETCH_STEPS ? 0 : distance / SKETCH_STEPS - 1;
    word middle = ((distance - shift * SKETCH_STEPS) << shift) + ((word)1 << shift >> 1);
    if (middle > INT64_MAX) /* the lowest bucket holds only this value */
        return INT64_MIN;
    return is_negative ? -(int64_t)middle : (int64_t)middle;
}

/* Returns the position of a percentile among `count` sorted values, from 1. It is the first position that has
 * at least that share of the values at or below it. */
INLINE word rank_of_share(word count, word share) {
    word rank =
        count / SHARE_OF_ALL * share + (count % SHARE_OF_ALL * share + SHARE_OF_ALL - 1) / SHARE_OF_ALL;
    return rank ? rank : 1;
}

/* Improves the estimate of the value at a rank with the extremes, which are known exactly. */
INLINE int64_t refine_estimate(const struct statistic *statistic, word rank, int64_t estimate) {
    if (rank == 1 || estimate < statistic->min)
        return statistic->min;
    return rank == (word)statistic->count || estimate > statistic->max ? statistic->max : estimate;
}
