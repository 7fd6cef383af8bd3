/* Tells the descendants of the traced process from all others, without a lock. BPF only. */
#include "runtime/lib/string_words.h"

enum {
    DEEPEST_ANCESTRY = 1024
};

/* The walk's state, in the slot's table_work. */
struct climb {
    word task, members, parent_offset, pid_offset, is_member;
};

INLINE struct climb *climb_of(word slot) {
    return (struct climb *)HEAP(struct slot, slot)->table_work;
}

static long climb_step(word index, const word *slot) {
    (void)index;
    struct climb *climb = climb_of(*slot);
    uint32_t pid;
    bpf_probe_read_kernel(&pid, sizeof pid, (const void *)(climb->task + climb->pid_offset));
    climb->is_member = *HEAP(word, climb->members + pid / 64 * sizeof(word)) >> pid % 64 & 1;
    bpf_probe_read_kernel(&climb->task, sizeof climb->task,
                          (const void *)(climb->task + climb->parent_offset));
    return stop_if(climb->is_member || !pid);
}

ROUTINE_FUNCTION word has_ancestor_in(word slot, word members, word parent_offset, word pid_offset) {
    *climb_of(slot) = (struct climb){bpf_get_current_task(), members, parent_offset, pid_offset, false};
    repeat(DEEPEST_ANCESTRY, climb_step, slot);
    return climb_of(slot)->is_member;
}
