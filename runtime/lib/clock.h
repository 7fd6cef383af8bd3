/* The monotonic clock, for both the BPF and the native build of the routines. */
#pragma once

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
