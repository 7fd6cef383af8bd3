/* What the session does to the script's globals while kernel handlers go on using them.
 *
 * It never makes a handler wait. It changes what later hits will see, and then waits for the earlier hits to
 * end. If a wait passes its deadline, the operation is not done. */
#pragma once

#include "compiler/abi/program.h"

struct store {
    const struct program *program;
    void (*before_merge)(void *data); /* called once the handlers that added to the deltas have ended */
    void *data;

    word half; /* the half that handlers were adding to when the other was last emptied */
};

/* Waits for every hit that is running now to end. Returns false if the deadline passes first. */
bool await_running_handlers(int64_t deadline_ns);

/* Merges the idle half of the deltas into the totals. With `swaps`, it then swaps the halves and merges the
 * other too, so that the totals are those of this moment. Returns false if a handler was still adding. */
bool store_collect(struct store *store, bool swaps, int64_t deadline_ns);
/* Frees the shards of threads that have been empty and unused since the last call. */
void store_sweep(struct store *store, int64_t deadline_ns);
/* Call it once no further handler can start. It merges the deltas of all slots, and returns false if it had
 * to leave out some that were still in use. */
bool store_finish(struct store *store, int64_t deadline_ns);
