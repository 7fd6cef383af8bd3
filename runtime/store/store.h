/* What the session does to the script's globals while kernel handlers go on using them.
 *
 * It never makes a handler wait. It changes what later hits will see, and then waits for the earlier ones.
 * Each wait ends at a deadline, and what it was for is then not done. */
#pragma once

#include "compiler/abi/program.h"

struct store {
    const struct program *program;
    void (*before_merge)(void *data); /* once the handlers that added to the deltas have ended */
    void *data;

    word half; /* that handlers added to when the other was last emptied */
};

/* Returns whether every hit that is under way now has ended. */
bool await_running_handlers(int64_t deadline_ns);

/* Empties the half of the deltas that handlers have left into the totals. With `swaps`, it then does so for
 * the other too, which makes the totals those of this moment. Returns false if a handler was still adding. */
bool store_collect(struct store *store, bool swaps, int64_t deadline_ns);
/* Frees the shards of threads that have been empty and unused since the last call. */
void store_sweep(struct store *store, int64_t deadline_ns);
/* For when no further handler starts: collects the deltas of all slots, or returns false after leaving out
 * those that were still in use. */
bool store_finish(struct store *store, int64_t deadline_ns);
