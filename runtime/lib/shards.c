/* Finds a shard by its index, or creates it, without a lock (compiler/abi/locks.h).
 *
 * Two handlers may create a shard for the same index. One of them wins. The loser's shard stays empty, so the
 * session later retires it like any other empty shard. */
#include "runtime/lib/shards.h"

INLINE word shard_reuse(word group_ref) {
    struct shard_group *group = GROUP(group_ref);
    word spares = *(volatile word *)&group->spares, shard = (uint32_t)spares;
    if (!shard)
        return 0;
    word rest = spares - shard + LOCK_RELEASE + pool_load32(SHARD_FIELD(shard, next_spare));
    return __sync_val_compare_and_swap(&group->spares, spares, rest) == spares ? shard : 0;
}

INLINE word new_shard(word slot, word group_ref, word index) {
    word shard = shard_reuse(group_ref);
    if (!shard) {
        struct shard_group *group = GROUP(group_ref);
        shard = pool_take(slot, group->shard_size);
        if (!shard)
            return 0;
        pool_store32(SHARD_FIELD(shard, next), __sync_lock_test_and_set(&group->newest, shard));
    }
    pool_store32(SHARD_FIELD(shard, index), index);
    pool_store32(SHARD_FIELD(shard, lock), 0);
    return shard;
}

/* Compares and swaps. Returns what the cell holds afterwards. */
INLINE word replace(word cell, word old, word wanted) {
    word found = pool_swap32(cell, old, wanted);
    return found == old ? wanted : found;
}

ROUTINE_FUNCTION word shard_find(word slot, word group, word index, word may_add) {
    word page = pool_load32(directory_cell(group, index));
    if (!page && may_add && (page = pool_take(slot, SHARD_PAGE_BYTES)))
        page = replace(directory_cell(group, index), 0, page);
    if (!page)
        return 0;
    word cell = page_cell(page, index), shard = pool_load32(cell);
    if (shard && pool_load32(SHARD_FIELD(shard, lock)) != LOCK_RETIRED)
        return shard;
    word added = may_add ? new_shard(slot, group, index) : 0;
    if (!added)
        return 0;
    /* The session may have emptied the cell of a retired shard just now. */
    word found = replace(cell, shard, added);
    return found ? found : replace(cell, 0, added);
}

ROUTINE_FUNCTION word shard_leave(word slot) {
    exit_shard(slot, &SLOT(slot)->globals);
    return 0;
}

ROUTINE_FUNCTION word shard_visit(word slot, word group, word index, word may_add) {
    shard_leave(slot);
    word shard = shard_find(slot, group, index, may_add);
    struct hold *hold = &SLOT(slot)->globals;
    enter_shard(slot, hold, group, shard, slot + CONTROL->shard_copy_offset);
    return hold->shard;
}
