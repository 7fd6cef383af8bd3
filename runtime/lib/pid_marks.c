/* A bit for each process id, which handlers read and change without a lock. */
#include "runtime/lib/lib.h"

ROUTINE_FUNCTION word mark_pid(word slot, word pid, word is_marked) {
    (void)slot;
    if (!CONTROL->pid_marks || pid >= PID_LIMIT)
        return 0;
    word *bits = HEAP_ALIGNED(word, CONTROL->pid_marks + pid / 64 * sizeof(word));
    word bit = (word)1 << pid % 64;
    if (is_marked)
        __sync_fetch_and_or(bits, bit);
    else if (*bits & bit)
        __sync_fetch_and_and(bits, ~bit);
    return 0;
}
