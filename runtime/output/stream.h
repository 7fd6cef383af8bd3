/* A buffered stream over a descriptor that remembers why writing failed, which stdio forgets. */
#pragma once

#include <stdio.h>

struct stream {
    FILE *file;
    int fd;
    int error; /* of the first write that failed; all later output is discarded */
    char buffer[64 * 1024];
};

/* The stream must not move while it is open. Returns 0 or a negative errno value. */
int stream_open(struct stream *stream, int fd);
/* Leaves the descriptor open. */
void stream_close(struct stream *stream);
