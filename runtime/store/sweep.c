#include "runtime/store/sweep.h"

#include "runtime/lib/shards.h"
#include "runtime/lib/table.h"

/* The padding after the last table is zeroes, and so looks like further empty tables. */
static bool is_empty(word shard, size_t size) {
    for (size_t offset = sizeof(struct shard); offset + TABLE_SIZE(1) <= size; offset += TABLE_SIZE(1))
        if (__atomic_load_n(&TABLE(shard + offset)->count, __ATOMIC_SEQ_CST))
            return false;
    return true;
}

/* The count of releases in the lock word shows whether a handler has had the shard since it was found empty.
 */
static bool retire_if_idle(word group, word ref) {
    struct shard *shard = HEAP(struct shard, ref);
    word seen = __atomic_load_n(&shard->lock, __ATOMIC_SEQ_CST);
    uint32_t before = shard->idle_releases;
    shard->idle_releases = LOCK_OWNER(seen) ? 0 : (uint32_t)(seen / LOCK_RELEASE) + 1;
    if (!before || before != shard->idle_releases || !is_empty(ref, GROUP(group)->shard_size) ||
        !__sync_bool_compare_and_swap(&shard->lock, seen, seen | LOCK_RETIRED))
        return false;
    shard->idle_releases = 0;
    pool_swap32(page_cell(pool_load32(directory_cell(group, shard->index)), shard->index), ref, 0);
    return true;
}

struct retired_shards retire_idle_shards(word group) {
    struct retired_shards retired = {0};
    for (word ref = __atomic_load_n(&GROUP(group)->newest, __ATOMIC_SEQ_CST); ref;
         ref = pool_load32(SHARD_FIELD(ref, next))) {
        if (!retire_if_idle(group, ref))
            continue;
        HEAP(struct shard, ref)->next_spare = (uint32_t)retired.first;
        retired = (struct retired_shards){ref, retired.last ? retired.last : ref};
    }
    return retired;
}

void offer_shards(word group, struct retired_shards shards) {
    word *spares = &GROUP(group)->spares;
    word seen = __atomic_load_n(spares, __ATOMIC_SEQ_CST);
    do
        HEAP(struct shard, shards.last)->next_spare = (uint32_t)seen;
    while (!__atomic_compare_exchange_n(spares, &seen, seen - (uint32_t)seen + LOCK_RELEASE + shards.first,
                                        false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
}
