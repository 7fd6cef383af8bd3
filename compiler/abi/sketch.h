/* A sketch: the histogram from which @percentile is read. Only a statistic that needs one has one.
 *
 * Each power of two is divided into 64 buckets, so the middle of a bucket is within 1/128 of every value in
 * it, and a value from -127 to 127 has a bucket to itself. Sketches merge by adding their buckets, which adds
 * no error.
 *
 * There are some 7,400 buckets, and an array may have a sketch for each key on each CPU. So buckets are
 * allocated from the pool as they are needed, in pages of eight. The pages form a tree on the bits of their
 * numbers, like the entries of a table (table.h), and also a list.
 *
 * Emptying a statistic or deleting an element leaves the sketch alone. Its pages are stale for as long as the
 * statistic's count is 0, and become spare pages when the first value is added again. */
#pragma once

#include "compiler/abi/heap.h"

enum {
    SKETCH_STEPS = 64, /* the buckets in each power of two */
    SKETCH_BUCKET_OF_ZERO = 4096,
    SKETCH_PAGE_BUCKETS = 8,
    SKETCH_MOST_PAGES = 2 * SKETCH_BUCKET_OF_ZERO / SKETCH_PAGE_BUCKETS,
    SKETCH_CHILDREN = 4,
    SKETCH_DEPTH = 5, /* two bits of a page's number choose the child at each level */
};

/* A percentile is kept as a "share": the percentage in millionths, so that 99.9 is 99,900,000. */
enum {
    SHARE_DECIMALS = 6,
    SHARE_OF_ONE_PERCENT = 1000000,
    SHARE_OF_ALL = 100 * SHARE_OF_ONE_PERCENT,
};

/* It comes last in a statistic's value. The sizes that say how much of the value to clear or to merge leave
 * it out. */
struct sketch {
    uint32_t roots[SKETCH_CHILDREN];
    uint32_t newest, oldest; /* the ends of the list of pages */
    word spare_pages;        /* a list; deltas use slot.spare_pages instead */
};

struct sketch_page {
    uint32_t children[SKETCH_CHILDREN];
    uint32_t older, number;
    word counts[SKETCH_PAGE_BUCKETS];
};

/* Routines take the offset of the sketch within its statistic, plus these flags. */
#define SKETCH_IS_DELTA ((word)1 << 32)
#define SKETCH_IS_PRIVATE ((word)1 << 33) /* no BPF code sees it, so its pages are ordinary memory */
