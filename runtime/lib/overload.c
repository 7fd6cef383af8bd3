/* Ends a run whose handlers take too much of a CPU: STP_OVERLOAD_THRESHOLD in an STP_OVERLOAD_INTERVAL. BPF
 * only.
 *
 * Reading the clock twice would cost as much as many handlers do, so a slot times only a random sample of its
 * hits. One sampled hit that was held up would inflate the estimate. So a high estimate only makes the slot
 * time every hit for an interval, and those exact times decide. */
#include "compiler/abi/tally.h"
#include "runtime/lib/locks.h"

enum {
    MOST_UNTIMED_HITS = 255,
    SHARE_UNIT = 1024,
};

/* An interval lasts until the first timed hit after its nominal end, so the threshold is scaled to the time
 * that really elapsed. */
INLINE bool exceeds(word spent_ns, word elapsed_ns, word threshold_ns) {
    word share = threshold_ns * SHARE_UNIT / CONTROL->overload_interval_ns;
    return spent_ns > threshold_ns && spent_ns > elapsed_ns / SHARE_UNIT * share;
}

INLINE void end_run(const struct slot *slot, word elapsed_ns) {
    struct control *control = CONTROL;
    if (__sync_val_compare_and_swap(&control->state, STATE_RUNNING, STATE_EXITING) != STATE_RUNNING)
        return;
    control->overload.cpu = slot->cpu;
    control->overload.spent_ns = slot->meter.spent_ns;
    control->overload.elapsed_ns = elapsed_ns;
}

ROUTINE_FUNCTION word meter_charge(word slot_ref, word tally_ref, word hits, word ns) {
    struct slot *slot = SLOT(slot_ref);
    struct meter *meter = &slot->meter;
    word threshold_ns = CONTROL->overload_threshold_ns;
    if (threshold_ns == UINT64_MAX)
        return 0;
    if (meter->times_every_hit) {
        struct tally *tally = HEAP_ALIGNED(struct tally, tally_ref);
        __sync_fetch_and_add(&tally->metered_hits, 1);
        __sync_fetch_and_add(&tally->metered_ns, ns);
    }
    word now = now_ns();
    if (!meter->interval_start_ns)
        meter->interval_start_ns = now - ns;
    meter->spent_ns += hits * ns;
    word elapsed_ns = now - meter->interval_start_ns;
    bool is_over = elapsed_ns >= CONTROL->overload_interval_ns;
    bool is_near = exceeds(meter->spent_ns, elapsed_ns, threshold_ns / 2);
    if (!is_over && (meter->times_every_hit || !is_near))
        return 0;
    if (meter->times_every_hit && exceeds(meter->spent_ns, elapsed_ns, threshold_ns))
        end_run(slot, elapsed_ns);
    meter->times_every_hit = is_near;
    meter->interval_start_ns = now;
    meter->spent_ns = 0;
    return 0;
}

ROUTINE_FUNCTION word meter_start(word slot) {
    SLOT(slot)->meter.started_ns = now_ns();
    return 0;
}

/* After a hit that took more than 1/4096 of the interval, the next hit is timed too, as the clock then costs
 * little in comparison. */
ROUTINE_FUNCTION word meter_stop(word slot, word tally) {
    struct meter *meter = &SLOT(slot)->meter;
    word ns = now_ns() - meter->started_ns;
    meter_charge(slot, tally, meter->weight + 1, ns);
    bool times_next = meter->times_every_hit || ns > CONTROL->overload_interval_ns / 4096;
    meter->weight = times_next ? 0 : bpf_get_prandom_u32() & MOST_UNTIMED_HITS;
    meter->untimed_hits = (int64_t)meter->weight;
    return 0;
}
