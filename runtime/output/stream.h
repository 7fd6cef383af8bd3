/* Where a script's output goes: a buffered stream that remembers why writing failed, which stdio forgets.
 *
 * It leaves an existing file alone until the run has started. During the run it can keep what a slow reader
 * has not taken, so that timers, -T and the metrics stay on time. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "runtime/output/backlog.h"
#include "runtime/output/recorder.h"
#include "runtime/output/rotation.h"

/* The struct must not move while it is open. A zeroed stream is closed. */
struct stream {
    FILE *file;
    int fd;
    int error;                /* of the first write that failed; all later output is discarded */
    struct rotation rotation; /* without a format, the stream is standard output */
    bool has_started, is_regular_file;
    struct recorder *recorder; /* if it is set, it gets the output, and there is no descriptor */

    /* If this is set, it sees all output just before that is written. */
    void (*before_write)(void *watcher, const char *bytes, size_t size);
    void *watcher;

    /* If this is set, SIGALRM must be caught and interrupt system calls. It is called while the stream waits
     * for its reader, and returns false to give up, which makes the error ECANCELED. */
    bool (*keeps_waiting)(void *data);
    void *data;
    size_t most_deferred; /* with keeps_waiting: up to this size of the backlog, writing does not wait */
    struct backlog backlog;
    size_t abandoned_bytes;

    size_t held; /* under -S, the bytes of a line that waits for its end, to stay in one file */
    char line[16 * 1024];
    char buffer[64 * 1024];
};

/* Set the rotation or the recorder first. Both return false after reporting a failure; a closed pipe does not
 * count as one. */
bool stream_open(struct stream *stream, struct diagnostics *diagnostics);
bool stream_close(struct stream *stream, struct diagnostics *diagnostics);
/* Replaces what an earlier run wrote to the files of -o. It may be called again. */
void stream_start(struct stream *stream);
/* Writes some of the backlog, and waits until no more than most_deferred bytes remain. */
void stream_write_backlog(struct stream *stream);
/* Goes on in the next numbered file, if the output goes to a file that -o names. */
void stream_next_file(struct stream *stream);
