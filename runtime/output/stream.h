/* Where a script's output goes: a buffered stream that remembers why writing failed, which stdio forgets. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "runtime/output/rotation.h"

/* It must not move while it is open. A zeroed stream is closed. */
struct stream {
    FILE *file;
    int fd;
    int error;                /* of the first write that failed; all later output is discarded */
    struct rotation rotation; /* without a format, the stream is standard output */
    size_t held;              /* under -S, the bytes of a line that waits for its end, to stay in one file */
    char line[16 * 1024];
    char buffer[64 * 1024];
};

/* Set the rotation first. Both return false after reporting a failure; a closed pipe is none. */
bool stream_open(struct stream *stream, struct diagnostics *diagnostics);
bool stream_close(struct stream *stream, struct diagnostics *diagnostics);
/* Goes on in the next numbered file, if the output goes to a file that -o names. */
void stream_next_file(struct stream *stream);
