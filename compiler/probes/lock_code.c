/* The BPF helpers for ring buffers and hash maps take spin locks, and the kernel lets the code of those locks
 * be probed. A handler that fired there and called the same helper would deadlock its CPU. So probes in that
 * code skip any hit that comes from within another handler. */
#include "compiler/probes/provider.h"

#include <string.h>

const char *lock_code_guard(const char *name) {
    static const char *const parts[] = {
        "spin_",          "qlock_",       "pv_",        "kvm_wait",    "kvm_kick",
        "preempt",        "ringbuf",      "freelist",   "contention_", "lock_acquire",
        "lock_contended", "lock_release", "irq_enable", "irq_disable",
    };
    for (size_t i = 0; name && i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]))
            return "__skip_within_handler()";
    return NULL;
}
