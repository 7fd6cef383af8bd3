/* The order of a sorted foreach, kept as a binary heap with the next entry at its root.
 *
 * Building the binary heap takes linear time, and taking an entry logarithmic time. Both are one flat loop
 * over the same step, since nested loops would use up the verifier's call frames. */
#include "runtime/lib/shards.h"
#include "runtime/lib/table.h"

/* The state of the loops, in slot.table_work. */
struct sifting {
    word order;
    word at;         /* the index whose entry may have to move down; while gathering, the next entry */
    word roots_left; /* the indexes below this one are yet to be sifted */
    word child;      /* the index of the child that sorts first, once it is known */
    word compares_children, entries[2];
    word shard; /* while counting and gathering, the next shard */
};

#define SIFTING(slot_ref) ((struct sifting *)HEAP(struct slot, slot_ref)->table_work)
#define ORDER(ref) HEAP(struct table_order, ref)

INLINE word cell_at(word order, word index) {
    return ORDER(order)->entries + index * sizeof(uint32_t);
}

INLINE bool entry_precedes(word slot, word order_ref, word left, word right) {
    const struct table_order *order = ORDER(order_ref);
    left = entry_in_heap(slot, order->shape, left, 0);
    right = entry_in_heap(slot, order->shape, right, 1);
    word left_field = left + order->offset, right_field = right + order->offset;
    int64_t left_rank, right_rank;
    if (order->by == SORT_BY_LONG) {
        left_rank = *HEAP(int64_t, left_field);
        right_rank = *HEAP(int64_t, right_field);
    } else if (order->by == SORT_BY_STRING) {
        left_rank = (int64_t)string_compare(slot, left_field, right_field);
        right_rank = 0;
    } else if (order->by == SORT_BY_SUM) {
        const struct statistic *ours = HEAP(struct statistic, left_field),
                               *theirs = HEAP(struct statistic, right_field);
        left_rank = ours->carries == theirs->carries ? ours->sum : ours->carries;
        right_rank = ours->carries == theirs->carries ? theirs->sum : theirs->carries;
    } else if (order->by == SORT_BY_AVERAGE) {
        left_rank = (int64_t)statistic_average(slot, left_field);
        right_rank = (int64_t)statistic_average(slot, right_field);
    } else { /* compared as unsigned, so that a variance that overflowed is the largest */
        left_rank = (int64_t)(statistic_variance(slot, left_field) ^ (word)INT64_MIN);
        right_rank = (int64_t)(statistic_variance(slot, right_field) ^ (word)INT64_MIN);
    }

    if (left_rank == right_rank)
        return ENTRY(left)->sequence < ENTRY(right)->sequence;
    return order->descending ? left_rank > right_rank : left_rank < right_rank;
}

/* Sifting down one level takes two steps: the first finds the child that sorts first, and the second swaps
 * the entry with that child if need be. Once the entry has settled, the next root is sifted. Steps after the
 * last root change nothing. */
static long sift_step(word index, const word *slot) {
    (void)index;
    volatile struct sifting *sifting = SIFTING(*slot);
    word order = sifting->order, count = ORDER(order)->count;
    word child = 2 * sifting->at + 1;
    if (child < count) {
        bool compares_children = !sifting->child && child + 1 < count;
        sifting->child = sifting->child ? sifting->child : child;
        word first = cell_at(order, sifting->child + compares_children);
        word second = cell_at(order, compares_children ? child : sifting->at);
        sifting->compares_children = compares_children;
        sifting->entries[0] = pool_load32(first);
        sifting->entries[1] = pool_load32(second);
        bool precedes = entry_precedes(*slot, sifting->order, sifting->entries[0], sifting->entries[1]);
        if (sifting->compares_children) {
            sifting->child += precedes;
            return 0;
        }
        child = sifting->child;
        sifting->child = 0;
        if (precedes) {
            pool_store32(cell_at(sifting->order, sifting->at), sifting->entries[0]);
            pool_store32(cell_at(sifting->order, child), sifting->entries[1]);
            sifting->at = child;
            return 0;
        }
    }
    if (!sifting->roots_left) {
        sifting->at = ORDER(sifting->order)->count;
        return 1;
    }
    sifting->at = --sifting->roots_left;
    return 0;
}

/* Returns the ref of a field of the table in the next shard, and moves on. */
INLINE word leave_shard(struct sifting *sifting, word field) {
    word shard = sifting->shard;
    sifting->shard = pool_load32(SHARD_FIELD(shard, next));
    return shard + SHAPE(ORDER(sifting->order)->shape)->offset_in_shard + field;
}

static long count_step(word index, const word *slot) {
    (void)index;
    struct sifting *sifting = SIFTING(*slot);
    if (!sifting->shard)
        return 1;
    sifting->at += pool_load32(leave_shard(sifting, offsetof(struct table, count)));
    sifting->roots_left++;
    return 0;
}

static long gather_step(word index, const word *slot) {
    (void)index;
    struct sifting *sifting = SIFTING(*slot);
    if (sifting->at) {
        pool_store32(cell_at(sifting->order, ORDER(sifting->order)->count++), sifting->at);
        sifting->at = pool_load32(ENTRY_FIELD(sifting->at, newer));
    } else if (sifting->shard) {
        sifting->at = pool_load32(leave_shard(sifting, offsetof(struct table, oldest)));
    } else {
        return 1;
    }
    return 0;
}

INLINE bool make_room(word slot, struct table_order *order, word count) {
    if (count <= order->capacity)
        return true;
    word capacity = (count + count / 2 + 16) & ~(word)1, size = capacity * sizeof(uint32_t);
#ifdef __bpf__
    word entries = size <= POOL_PAGE_TAIL ? pool_take(slot, size) : pool_take_block(size);
#else
    (void)slot;
    word entries = pool_take_private(size);
#endif
    if (entries) {
        order->entries = entries;
        order->capacity = capacity;
    }
    return entries;
}

ROUTINE_FUNCTION word table_sort(word slot, word shape, word table, word order_ref) {
    struct table_order *order = ORDER(order_ref);
    volatile struct sifting *sifting = SIFTING(slot);
    word group = SHAPE(shape)->group;
    shard_leave(slot);
    order->shape = shape;
    order->count = 0;
    sifting->order = order_ref;
    sifting->shard = GROUP(group)->newest;
    sifting->at = TABLE(table)->count;
    sifting->roots_left = 0; /* counts the shards meanwhile */
    repeat(EVERY_ENTRY, count_step, slot);
    if (!can_repeat(sifting->at + sifting->roots_left) || !make_room(slot, order, sifting->at))
        return false;
    sifting->shard = GROUP(group)->newest;
    sifting->at = TABLE(table)->oldest;
    repeat(EVERY_ENTRY, gather_step, slot);

    /* Sifting takes two steps for each root and at most two more for each entry, which may be too many for
     * one bpf_loop. */
    sifting->at = order->count;
    sifting->roots_left = order->count / 2;
    sifting->child = 0;
    for (int round = 0; round < 3; round++)
        repeat(EVERY_ENTRY, sift_step, slot);
    return true;
}

ROUTINE_FUNCTION word table_next_sorted(word slot, word order_ref) {
    struct table_order *order = ORDER(order_ref);
    if (!order->count)
        return 0;
    word next = pool_load32(order->entries);
    pool_store32(order->entries, pool_load32(cell_at(order_ref, --order->count)));

    struct sifting *sifting = SIFTING(slot);
    sifting->order = order_ref;
    sifting->at = sifting->roots_left = sifting->child = 0;
    repeat(MOST_REPEATS, sift_step, slot);
    return next;
}
