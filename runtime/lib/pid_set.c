/* Sets of process or thread ids, as one bit for each, which handlers change without a lock. */
#include "runtime/lib/lib.h"

ROUTINE_FUNCTION word pid_set_change(word slot, word set, word pid, word is_member) {
    (void)slot;
    pid %= PID_LIMIT;
    word *bits = HEAP_ALIGNED(word, set + pid / 64 * sizeof(word));
    word bit = (word)1 << pid % 64, was_member = *bits >> pid % 64 & 1;
    if (was_member == is_member)
        return was_member;
    return (is_member ? __sync_fetch_and_or(bits, bit) : __sync_fetch_and_and(bits, ~bit)) >> pid % 64 & 1;
}
