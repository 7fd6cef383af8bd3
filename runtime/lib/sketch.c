/* Adds to sketches, merges them, and reads percentiles from them (compiler/abi/sketch.h). */
#include "runtime/lib/sketch.h"

#include "runtime/lib/bits.h"
#include "runtime/lib/pool.h"

/* The state of a routine, in slot.table_work. */
struct sketch_work {
    word sketch, flags;
    word link; /* where the page that was last sought belongs */
    word page; /* while merging, the next page of the delta; while reading, the number of the next page */
    word rank_left; /* while reading, how many more values to pass */
    word bucket;    /* in which the reading ended */
};

#define WORK(slot_ref) ((volatile struct sketch_work *)HEAP(struct slot, slot_ref)->table_work)
#define PAGE_FIELD(ref, field) ((ref) + offsetof(struct sketch_page, field))

/* These are global only so that the verifier checks each of them once. Each uses at most two call frames. */
word sketch_open(word slot, word statistic, word layout);
word sketch_find_page(word slot, word number);
word sketch_add_page(word slot, word number);

INLINE word bucket_of(word value) {
    word shift = bit_length(magnitude(value) / (2 * SKETCH_STEPS));
    word distance = shift * SKETCH_STEPS + (magnitude(value) >> shift);
    return (int64_t)value < 0 ? SKETCH_BUCKET_OF_ZERO - distance : SKETCH_BUCKET_OF_ZERO + distance;
}

/* The entries of a table of deltas serve other keys after each merge. If they kept their pages, each would in
 * time have as many as the busiest key needs, so they share the slot's spare pages. */
INLINE word *spare_pages(word slot) {
    word own = WORK(slot)->sketch + offsetof(struct sketch, spare_pages);
    return HEAP(word, WORK(slot)->flags & SKETCH_IS_DELTA ? slot + offsetof(struct slot, spare_pages) : own);
}

/* Prepares to add to a sketch. That must come before the statistic's count is raised. */
ROUTINE_FUNCTION word sketch_open(word slot, word statistic, word layout) {
    struct sketch *sketch = HEAP(struct sketch, statistic + (uint32_t)layout);
    WORK(slot)->sketch = statistic + (uint32_t)layout;
    WORK(slot)->flags = layout;
    if (HEAP(struct statistic, statistic)->count || !sketch->newest)
        return 0;
    word *spares = spare_pages(slot);
    pool_store32(PAGE_FIELD(sketch->oldest, older), *spares);
    *spares = sketch->newest;
    *sketch = (struct sketch){.spare_pages = sketch->spare_pages};
    return 0;
}

/* Returns the ref of the page, or 0. */
ROUTINE_FUNCTION word sketch_find_page(word slot, word number) {
    volatile struct sketch_work *work = WORK(slot);
    work->link = work->sketch + number % SKETCH_CHILDREN * sizeof(uint32_t);
    word ref = *HEAP(uint32_t, work->link), path = number;
    for (int level = 0; level < SKETCH_DEPTH && ref; level++) {
        const struct sketch_page *page = POOL_AT(struct sketch_page, ref);
        if (!page || page->number == number)
            break;
        path /= SKETCH_CHILDREN;
        work->link = PAGE_FIELD(ref, children) + path % SKETCH_CHILDREN * sizeof(uint32_t);
        ref = page->children[path % SKETCH_CHILDREN];
    }
    return ref;
}

INLINE word take_page(word slot) {
#ifndef __bpf__
    if (WORK(slot)->flags & SKETCH_IS_PRIVATE)
        return pool_take_private(sizeof(struct sketch_page));
#endif
    return pool_take(slot, sizeof(struct sketch_page));
}

/* Adds the page that sketch_find_page has just missed. Returns its ref, or 0 if memory has run out. */
ROUTINE_FUNCTION word sketch_add_page(word slot, word number) {
    word *spares = spare_pages(slot);
    word ref = *spares ? *spares : take_page(slot);
    struct sketch_page *page = ref ? POOL_AT(struct sketch_page, ref) : NULL;
    if (!page)
        return 0;
    struct sketch *sketch = HEAP(struct sketch, WORK(slot)->sketch);
    *spares = page->older;
    *page = (struct sketch_page){.older = sketch->newest, .number = number};
    if (!sketch->newest)
        sketch->oldest = ref;
    sketch->newest = ref;
    pool_store32(WORK(slot)->link, ref);
    return ref;
}

INLINE struct sketch_page *reach_page(word slot, word number) {
    word ref = sketch_find_page(slot, number);
    if (!ref)
        ref = sketch_add_page(slot, number);
    return ref ? POOL_AT(struct sketch_page, ref) : NULL;
}

ROUTINE_FUNCTION word sketch_add(word slot, word statistic, word layout, word value) {
    word bucket = bucket_of(value);
    sketch_open(slot, statistic, layout);
    struct sketch_page *page = reach_page(slot, bucket / SKETCH_PAGE_BUCKETS);
    if (!page)
        return false;
    page->counts[bucket % SKETCH_PAGE_BUCKETS]++;
    return true;
}

/* Goes through the pages of a delta. It stops early, with work.page set, if memory runs out. */
INLINE long merge_page(word slot, bool adds_counts) {
    word ref = WORK(slot)->page;
    const struct sketch_page *delta = ref ? POOL_AT(struct sketch_page, ref) : NULL;
    struct sketch_page *total = delta ? reach_page(slot, delta->number) : NULL;
    if (!total)
        return 1;
    for (int i = 0; adds_counts && i < SKETCH_PAGE_BUCKETS; i++)
        total->counts[i] += delta->counts[i];
    WORK(slot)->page = delta->older;
    return 0;
}

static long reserve_step(word index, const word *slot) {
    (void)index;
    return merge_page(*slot, false);
}

static long merge_step(word index, const word *slot) {
    (void)index;
    return merge_page(*slot, true);
}

/* All the pages are allocated before any count is added, so that a failure leaves the total as it was. */
ROUTINE_FUNCTION word sketch_merge(word slot, word total, word layout, word delta) {
    if (!HEAP(struct statistic, delta)->count)
        return true;
    const struct sketch *added = HEAP(struct sketch, delta + (uint32_t)layout);
    sketch_open(slot, total, layout);
    WORK(slot)->page = added->newest;
    repeat(SKETCH_MOST_PAGES, reserve_step, slot);
    if (WORK(slot)->page)
        return false;
    WORK(slot)->page = added->newest;
    repeat(SKETCH_MOST_PAGES, merge_step, slot);
    return true;
}

static long read_step(word index, const word *slot) {
    (void)index;
    volatile struct sketch_work *work = WORK(*slot);
    work->bucket = work->page * SKETCH_PAGE_BUCKETS;
    word ref = sketch_find_page(*slot, work->page++);
    const struct sketch_page *page = ref ? POOL_AT(struct sketch_page, ref) : NULL;
    for (int i = 0; page && i < SKETCH_PAGE_BUCKETS; i++) {
        if (page->counts[i] >= work->rank_left)
            return 1;
        work->rank_left -= page->counts[i];
        work->bucket++;
    }
    return 0;
}

ROUTINE_FUNCTION word sketch_percentile(word slot, word ref, word layout, word share) {
    const struct statistic *statistic = HEAP(struct statistic, ref);
    volatile struct sketch_work *work = WORK(slot);
    work->sketch = ref + (uint32_t)layout;
    work->page = bucket_of(statistic->min) / SKETCH_PAGE_BUCKETS;
    work->rank_left = rank_of_share(statistic->count, share);
    repeat(SKETCH_MOST_PAGES, read_step, slot);
    return refine_estimate(statistic, rank_of_share(statistic->count, share), middle_of_bucket(work->bucket));
}
