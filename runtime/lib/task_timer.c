/* Keeps the schedule of a timer that runs in the interrupted task. BPF only.
 *
 * The kernel drops a tick that interrupts another BPF program, or that is a whole period late, and counts
 * neither. Both show here as a gap. */
#include "compiler/abi/task_timer.h"
#include "runtime/lib/locks.h"

ROUTINE_FUNCTION word take_tick(word slot, word schedule) {
    (void)slot;
    struct task_timer *timer = HEAP_ALIGNED(struct task_timer, schedule);
    word now = now_ns();
    if (!timer->due_ns || now < timer->due_ns)
        return false;
    word lag = now - timer->due_ns;
    word missed = lag > timer->jitter_ns ? (lag - timer->jitter_ns) / timer->period_ns : 0;
    word random = (word)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
    timer->missed += missed;
    timer->due_ns += (missed + 1) * timer->period_ns + random % (2 * timer->jitter_ns + 1) - timer->jitter_ns;
    return true;
}
