/* Counts a handler's hits (compiler/abi/tally.h). */
#include "compiler/abi/tally.h"
#include "runtime/lib/lib.h"

#ifdef __bpf__
INLINE word now_ns(void) {
    return bpf_ktime_get_ns();
}
#else
#include "runtime/kernel/clock.h"

INLINE word now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}
#endif

ROUTINE_FUNCTION word tally_start(word slot) {
    HEAP(struct slot, slot)->started_ns = now_ns();
    return 0;
}

ROUTINE_FUNCTION word tally_handled(word slot, word tally) {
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
    (void)slot;
    __sync_fetch_and_add(&HEAP_ALIGNED(struct tally, tally)->skipped, 1);
    return 0;
}
