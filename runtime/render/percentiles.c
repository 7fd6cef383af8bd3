#include "runtime/render/percentiles.h"

#include "runtime/lib/sketch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *percentage_text(struct arena *arena, int64_t share) {
    char *text = arena_printf(arena, "%" PRId64 ".%0*" PRId64, share / SHARE_OF_ONE_PERCENT, SHARE_DECIMALS,
                              share % SHARE_OF_ONE_PERCENT);
    char *last = text + strlen(text) - 1;
    while (*last == '0')
        last--;
    last[*last != '.'] = '\0';
    return text;
}

static int by_middle(const void *left, const void *right) {
    int64_t a = ((const struct sketch_bucket *)left)->middle;
    int64_t b = ((const struct sketch_bucket *)right)->middle;
    return a < b ? -1 : a > b;
}

/* Sorts the buckets, and joins those that have the same middle. */
static void put_in_order(struct percentiles *percentiles) {
    struct sketch_bucket *buckets = percentiles->buckets.items;
    if (!percentiles->buckets.count)
        return;
    qsort(buckets, percentiles->buckets.count, sizeof *buckets, by_middle);
    size_t last = 0;
    for (size_t i = 1; i < percentiles->buckets.count; i++)
        if (buckets[i].middle == buckets[last].middle)
            buckets[last].count = (int64_t)((word)buckets[last].count + (word)buckets[i].count);
        else
            buckets[++last] = buckets[i];
    percentiles->buckets.count = last + 1;
}

void read_sketch(struct arena *arena, struct percentiles *percentiles, word newest_page) {
    for (word ref = newest_page; ref; ref = HEAP(struct sketch_page, ref)->older) {
        const struct sketch_page *page = HEAP(struct sketch_page, ref);
        for (word i = 0; i < SKETCH_PAGE_BUCKETS; i++)
            if (page->counts[i])
                vector_push(
                    arena, &percentiles->buckets,
                    (struct sketch_bucket){middle_of_bucket((word)page->number * SKETCH_PAGE_BUCKETS + i),
                                           (int64_t)page->counts[i]});
    }
    put_in_order(percentiles);
}

static int64_t value_at_share(const struct percentiles *percentiles, const struct statistic *statistic,
                              word share) {
    word rank = rank_of_share(statistic->count, share);
    word passed = 0;
    vector_each (bucket, &percentiles->buckets)
        if ((passed += bucket->count) >= rank)
            return refine_estimate(statistic, rank, bucket->middle);
    return statistic->max;
}

void merge_percentiles(struct arena *arena, struct percentiles *total, const struct percentiles *more,
                       const struct statistic *statistic) {
    if (!total->asked.count)
        total->asked = more->asked;
    vector_each (bucket, &more->buckets)
        vector_push(arena, &total->buckets, *bucket);
    put_in_order(total);
    word covered = 0;
    vector_each (bucket, &total->buckets)
        covered += bucket->count;
    if (covered != (word)statistic->count)
        total->asked.count = 0;
    vector_each (percentile, &total->asked)
        percentile->value = value_at_share(total, statistic, percentile->share);
}
