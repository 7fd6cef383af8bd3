/* Takes back the shards of threads that no longer use them (compiler/abi/locks.h). Memory then grows with the
 * threads that have elements, and not with all that ever ran. */
#pragma once

#include "compiler/abi/locks.h"

/* A list of shards, linked by next_spare. */
struct retired_shards {
    word first, last;
};

/* Retires the shards that are empty and were not used since the last call. */
struct retired_shards retire_idle_shards(word group);
/* Lets handlers reuse the shards for other threads. No handler may still hold a ref to one. */
void offer_shards(word group, struct retired_shards shards);
