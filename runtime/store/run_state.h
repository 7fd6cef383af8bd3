/* control.state, which handlers on other CPUs read and change meanwhile. It only ever moves forward. */
#pragma once

#include "runtime/lib/lib.h"

static inline enum run_state run_state(void) {
    return __atomic_load_n(&CONTROL->state, __ATOMIC_SEQ_CST);
}

/* Does nothing if the run is at or past `state`. Safe in a signal handler. */
static inline void advance_run_state(enum run_state state) {
    word seen = run_state();
    while (seen < state && !__atomic_compare_exchange_n(&CONTROL->state, &seen, state, false,
                                                        __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        ;
}
