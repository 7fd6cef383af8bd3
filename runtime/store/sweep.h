/* Takes back the shards of threads that no longer use them (compiler/abi/locks.h), so that their memory goes
 * by the threads that have elements, and not by all that ever ran. */
#pragma once

#include "compiler/abi/locks.h"

/* A list, by next_spare. */
struct retired_shards {
    word first, last;
};

/* Retires those that are empty and were not used since the last call. */
struct retired_shards retire_idle_shards(word group);
/* Lets handlers use them for other threads. None may still have their refs. */
void offer_shards(word group, struct retired_shards shards);
