/* What a run does when its output is read slowly, or not at all. */
#pragma once

#include "runtime/output/reader.h"

struct slow_reader {
    struct reader *reader;
    int64_t end_ns;       /* of -T */
    int64_t stopped_ns;   /* when a signal was first seen while waiting, or 0 */
    int requests_at_note; /* the count of signals when the user was told, or 0 */
};

/* Signals must be caught (signals.h) from slow_reader_open until slow_reader_close. */
void slow_reader_open(struct slow_reader *slow, struct reader *reader);
/* Between these two calls, output that the reader does not take waits in memory. */
void slow_reader_defer(struct slow_reader *slow, size_t ring_size, int64_t end_ns);
void slow_reader_stop_deferring(struct slow_reader *slow);
void slow_reader_close(struct slow_reader *slow);
