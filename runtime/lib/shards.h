/* What the routines for shards share (compiler/abi/locks.h). */
#pragma once

#include "compiler/abi/locks.h"
#include "runtime/lib/pool.h"

#define GROUP(ref) HEAP_ALIGNED(struct shard_group, ref)
#define SHARD_FIELD(ref, field) ((ref) + offsetof(struct shard, field))

/* Returns the shard's ref, which may be far, or 0 if the shard is absent or there is no memory for it. Uses
 * two call frames. */
word shard_find(word slot, word group, word index, word may_add);

INLINE word directory_cell(word group, word index) {
    return GROUP(group)->directory + index / SHARDS_PER_PAGE * sizeof(uint32_t);
}

INLINE word page_cell(word page, word index) {
    return page + index % SHARDS_PER_PAGE * sizeof(uint32_t);
}

/* Sets hold.shard. A far shard is copied to `copy`. */
INLINE void enter_shard(word slot, struct hold *hold, word group, word shard, word copy) {
    hold->shard = shard;
    if (!is_far(shard))
        return;
    word size = GROUP(group)->shard_size;
    hold->shard = copy;
    hold->far_shard = shard | size << 32;
    pool_read(slot, copy, shard, size);
}

/* Writes the copy of a far shard back. Only the tables are written, as others may have changed the shard's
 * header meanwhile. */
INLINE void exit_shard(word slot, struct hold *hold) {
    word far_shard = hold->far_shard;
    if (!far_shard)
        return;
    hold->far_shard = 0;
    pool_write(slot, (uint32_t)far_shard + sizeof(struct shard), hold->shard + sizeof(struct shard),
               (far_shard >> 32) - sizeof(struct shard));
}
