/* The session's one thread also runs the timers and serves the metrics, so it must not wait for the reader.
 * Text waits in the stream's backlog instead. Once the backlog passes a first limit, the text of kernel
 * events is dropped and counted, as it would be in a full ring. Reports are never dropped: past a second
 * limit, the thread does wait. */
#include "runtime/session/slow_reader.h"

#include "runtime/kernel/clock.h"
#include "runtime/kernel/memory.h"
#include "runtime/session/signals.h"
#include "runtime/store/run_state.h"

#include <sys/param.h>

enum {
    /* Text is larger than the records that it is made from. */
    RINGS_OF_EVENTS = 4,
    SHARES_OF_FREE_MEMORY = 16,
};

#define PATIENCE_NS NS_PER_SECOND

static bool keeps_waiting(void *data) {
    struct slow_reader *slow = data;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= slow->end_ns)
        advance_run_state(STATE_EXITING);
    int requests = signals_stop_requests();
    if (slow->requests_at_note)
        return requests == slow->requests_at_note;
    if (requests && !slow->stopped_ns)
        slow->stopped_ns = now_ns;
    if (requests && now_ns - slow->stopped_ns > PATIENCE_NS) {
        slow->requests_at_note = requests;
        /* Not a diagnostic, since under --format=json that would be written to this very stream. */
        fputs("tapster: note: tracing has stopped, but its output still waits to be read; another signal "
              "ends the wait\n",
              stderr);
    }
    return true;
}

void slow_reader_open(struct slow_reader *slow, struct reader *reader) {
    *slow = (struct slow_reader){.reader = reader, .end_ns = INT64_MAX};
    reader->output->stream->keeps_waiting = keeps_waiting;
    reader->output->stream->data = slow;
}

void slow_reader_defer(struct slow_reader *slow, size_t ring_size, int64_t end_ns) {
    struct stream *stream = slow->reader->output->stream;
    if (stream->is_regular_file || stream->recorder)
        return;
    slow->end_ns = end_ns;
    slow->reader->most_backlog =
        MIN(RINGS_OF_EVENTS * ring_size, find_free_memory().bytes / SHARES_OF_FREE_MEMORY);
    stream->most_deferred = 2 * slow->reader->most_backlog;
}

void slow_reader_stop_deferring(struct slow_reader *slow) {
    slow->reader->most_backlog = SIZE_MAX;
    slow->reader->output->stream->most_deferred = 0;
}

void slow_reader_close(struct slow_reader *slow) {
    struct stream *stream = slow->reader->output->stream;
    fflush(stream->file);
    stream->keeps_waiting = NULL;
}
