/* Counts a handler's hits (compiler/abi/tally.h). */
#include "compiler/abi/tally.h"
#include "runtime/lib/clock.h"

ROUTINE_FUNCTION word tally_start(word slot) {
    HEAP(struct slot, slot)->started_ns = now_ns();
    return 0;
}

ROUTINE_FUNCTION word tally_handled(word slot, word tally) {
    if (HEAP(struct tally, tally)->is_off)
        return 0;
    int64_t taken = (int64_t)(now_ns() - HEAP(struct slot, slot)->started_ns);
    word index = (slot - CONTROL->slots) / CONTROL->slot_size;
    struct statistic *own = HEAP(struct statistic, tally + sizeof(struct tally) + index * sizeof *own);
    if (!own->count++ || taken < own->min)
        own->min = taken;
    if (taken > own->max)
        own->max = taken;
    own->sum += taken;
    return 0;
}

ROUTINE_FUNCTION word tally_skipped(word slot, word tally) {
    count_loss(slot, SLOT(slot)->skip_cause);
    __sync_fetch_and_add(&HEAP_ALIGNED(struct tally, tally)->skipped, 1);
    return 0;
}
