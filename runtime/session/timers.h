/* When timer probes are due. Each tick is reckoned from the one before, not from when that one ran,
 * so timers do not drift, and those with related periods keep their order. */
#pragma once

#include "compiler/abi/program.h"

struct timer {
    const struct hook *hook;
    int64_t due_ns;
};

struct timers {
    VECTOR(struct timer) list;
    uint64_t missed; /* ticks left out because the session had fallen far behind */
};

/* Starts the program's timers at `now_ns`. */
void timers_start(struct timers *timers, struct arena *arena, const struct program *program, int64_t now_ns);
/* INT64_MAX if there are no timers. */
int64_t timers_next_due(const struct timers *timers);
/* The hook of the earliest tick due by `now_ns`, the first listed among equals; or NULL. */
const struct hook *timers_take_due(struct timers *timers, int64_t now_ns);
