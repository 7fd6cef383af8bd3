/* Divides the counts of each CPU's perf events among the threads that run there. BPF only. */
#include "compiler/abi/counters.h"
#include "runtime/lib/lib.h"

enum {
    MOST_TRIES = 4
};

INLINE volatile struct thread_counts *counts_of(word task) {
    return bpf_map_lookup_elem(thread_counts_map, &task);
}

/* Returns the count, or a negative errno. Debian's Linux 6.12 denies bpf_perf_event_read_value to uprobes. */
INLINE word read_cpu_count(word counter) {
    return bpf_perf_event_read(counters_map, (uint32_t)COUNTER_INDEX(bpf_get_smp_processor_id(), counter));
}

/* Records that a thread starts or stops running. A failed read is recorded without a branch, so that the
 * verifier has one path to follow. */
INLINE void set_running(volatile struct thread_counts *counts, bool is_running) {
    if (counts->is_running == is_running) /* a switch was missed */
        counts->unknown = ~(word)0;
    counts->is_running = is_running;
    for (word counter = 0; counter < MOST_COUNTERS; counter++) {
        word count = read_cpu_count(counter);
        counts->unknown |= count >> 63 << counter;
        counts->totals[counter] += is_running ? -count : count;
    }
}

/* Starts counting for a thread that is seen for the first time. Its entry is filled in before it is inserted,
 * and does not replace one that a context switch has made meanwhile. */
INLINE void take_up(word task) {
    struct thread_counts counts = {0};
    set_running(&counts, true);
    bpf_map_update_elem(thread_counts_map, &task, &counts, BPF_NOEXIST);
}

ROUTINE_FUNCTION word switch_counts(word slot, word previous, word is_dead, word next) {
    (void)slot;
    volatile struct thread_counts *counts = counts_of(previous);
    if (is_dead)
        bpf_map_delete_elem(thread_counts_map, &previous);
    else if (counts)
        set_running(counts, false);
    counts = counts_of(next);
    if (counts)
        set_running(counts, true);
    else
        take_up(next);
    return 0;
}

ROUTINE_FUNCTION word thread_count(word slot, word counter) {
    word task = bpf_get_current_task();
    if (!counts_of(task))
        take_up(task);
    volatile struct thread_counts *counts = counts_of(task);
    counter %= MOST_COUNTERS;
    /* The total changes if the thread is preempted between the two reads. */
    for (int try = 0; counts && try < MOST_TRIES; try++) {
        word total = counts->totals[counter];
        word count = read_cpu_count(counter);
        if ((int64_t)count < 0 || !counts->is_running || counts->unknown >> counter & 1)
            break;
        SLOT(slot)->result = total + count;
        if (counts->totals[counter] == total)
            return 0;
    }
    return 1;
}
