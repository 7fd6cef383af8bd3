/* Prints each global's storage, for -p3. The listing shows whether a script makes CPUs wait for a shared
 * lock. */
#include "compiler/plan/plan.h"

static void print_class(FILE *stream, const struct storage *storage) {
    const struct lock_group *group = storage->group;
    if (storage->class == STORAGE_SHARED)
        fprintf(stream, "under shared lock %u", group->number);
    else if (storage->class == STORAGE_SHARDED)
        fprintf(stream, "in a shard for each %s, by key %u", group->is_by_thread ? "thread" : "hash",
                storage->lock_column + 1);
    else if (storage->class == STORAGE_DELTAS)
        fputs("deltas for each CPU", stream);
    else if (storage->class == STORAGE_GATED)
        fputs("changed only behind the gate", stream);
    else
        fputs(storage->is_constant ? "constant" : "plain", stream);
}

void print_storage(FILE *stream, const struct plan *plan) {
    bool has_globals = false;
    vector_each (global, &plan->model->globals) {
        const struct storage *storage = &plan->storage[(*global)->index];
        if (storage->class == STORAGE_PER_HIT)
            continue;
        fprintf(stream, "global %s: ", (*global)->name);
        print_class(stream, storage);
        fputc('\n', stream);
        has_globals = true;
    }
    fputs(has_globals ? "\n" : "", stream);
}
