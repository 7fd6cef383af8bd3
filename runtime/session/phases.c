#include "runtime/session/phases.h"

#include "runtime/kernel/clock.h"

struct phase_clock phase_clock_start(FILE *stream, int verbosity) {
    return (struct phase_clock){verbosity ? stream : NULL, clock_ns(CLOCK_MONOTONIC)};
}

void phase_done(struct phase_clock *clock, const char *what) {
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (clock->stream)
        fprintf(clock->stream, "tapster: %s in %.1f ms\n", what,
                (double)(now_ns - clock->start_ns) / NS_PER_MS);
    clock->start_ns = now_ns;
}
