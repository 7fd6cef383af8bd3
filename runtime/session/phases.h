/* What -v shows: each phase of a run as it ends, with the time it took. */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct phase_clock {
    FILE *stream; /* NULL to show nothing */
    int64_t start_ns;
};

struct phase_clock phase_clock_start(FILE *stream, int verbosity);
/* Prints "tapster: <what> in <time>", and starts the next phase. */
void phase_done(struct phase_clock *clock, const char *what);
