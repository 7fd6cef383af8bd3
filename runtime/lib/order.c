/* The order of a sorted foreach: a binary heap with the next entry at its root.
 *
 * Building it takes time in proportion to the entries, and each entry taken costs a logarithm. Both are
 * one flat loop over the same step, since nested loops would use up the verifier's frames. */
#include "runtime/lib/table.h"

/* In slot.table_work. */
struct sifting {
    word order;
    word at;         /* the place whose entry may have to sink; while gathering, the next entry */
    word roots_left; /* the places before this one are yet to be sifted */
};

#define SIFTING(slot_ref) ((struct sifting *)HEAP(struct slot, slot_ref)->table_work)
#define ORDER(ref) HEAP(struct table_order, ref)

INLINE uint32_t *place(word order, word index) {
    return HEAP(uint32_t, order + offsetof(struct table_order, entries) + index * sizeof(uint32_t));
}

/* BPF has no signed division. */
INLINE int64_t average_at(word ref) {
    const struct statistic *statistic = HEAP(struct statistic, ref);
    if (!statistic->count)
        return 0;
    word sum = statistic->sum, count = statistic->count;
    return (int64_t)(statistic->sum < 0 ? -(-sum / count) : sum / count);
}

INLINE bool entry_precedes(word slot, word order_ref, word left, word right) {
    const struct table_order *order = ORDER(order_ref);
    word left_field = left + order->offset, right_field = right + order->offset;
    int64_t left_rank, right_rank;
    if (order->by == SORT_BY_LONG) {
        left_rank = *HEAP(int64_t, left_field);
        right_rank = *HEAP(int64_t, right_field);
    } else if (order->by == SORT_BY_STRING) {
        left_rank = (int64_t)string_compare(slot, left_field, right_field);
        right_rank = 0;
    } else if (order->by == SORT_BY_AVERAGE) {
        left_rank = average_at(left_field);
        right_rank = average_at(right_field);
    } else {
        left_rank = (int64_t)statistic_variance(slot, left_field);
        right_rank = (int64_t)statistic_variance(slot, right_field);
    }

    if (left_rank == right_rank)
        return ENTRY(left)->sequence < ENTRY(right)->sequence;
    return order->descending ? left_rank > right_rank : left_rank < right_rank;
}

/* Sinks an entry by one level, or goes on to the next root. At the end it changes nothing. */
static long sift_step(word index, const word *slot) {
    (void)index;
    struct sifting *sifting = SIFTING(*slot);
    word order = sifting->order, count = ORDER(order)->count;
    word child = 2 * sifting->at + 1;
    if (child < count) {
        const uint32_t *children = place(order, child);
        if (child + 1 < count && entry_precedes(*slot, order, children[1], children[0]))
            child++;
        uint32_t *upper = place(order, sifting->at), *lower = place(order, child);
        if (entry_precedes(*slot, order, *lower, *upper)) {
            uint32_t sinking = *upper;
            *upper = *lower;
            *lower = sinking;
            sifting->at = child;
            return 0;
        }
    }
    if (!sifting->roots_left) {
        sifting->at = count;
        return 1;
    }
    sifting->at = --sifting->roots_left;
    return 0;
}

static long gather_step(word index, const word *slot) {
    (void)index;
    struct sifting *sifting = SIFTING(*slot);
    if (!sifting->at)
        return 1;
    *place(sifting->order, ORDER(sifting->order)->count++) = sifting->at;
    sifting->at = ENTRY(sifting->at)->newer;
    return 0;
}

ROUTINE_FUNCTION word table_sort(word slot, word table, word order_ref) {
    struct table_order *order = ORDER(order_ref);
    struct sifting *sifting = SIFTING(slot);
    order->count = 0;
    sifting->order = order_ref;
    sifting->at = TABLE(table)->oldest;
    repeat(MOST_REPEATS, gather_step, slot);

    /* This takes a step for each root and at most one more for each entry: too many for one round. */
    sifting->at = order->count;
    sifting->roots_left = order->count / 2;
    for (int round = 0; round < 2; round++)
        repeat(MOST_REPEATS, sift_step, slot);
    return 0;
}

ROUTINE_FUNCTION word table_next_sorted(word slot, word order_ref) {
    struct table_order *order = ORDER(order_ref);
    if (!order->count)
        return 0;
    word next = order->entries[0];
    order->entries[0] = *place(order_ref, --order->count);

    struct sifting *sifting = SIFTING(slot);
    sifting->order = order_ref;
    sifting->at = sifting->roots_left = 0;
    repeat(MOST_REPEATS, sift_step, slot);
    return next;
}
