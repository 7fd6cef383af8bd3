/* The user-space end of the ring buffer. A zeroed ring is closed, and always empty. */
#pragma once

#include "runtime/output/reader.h"

struct ring {
    struct ring_buffer *buffer;
    struct reader *reader;
    size_t size, drained;
    int wake_fd; /* readable when a handler has woken the reader, and not merely when records wait */
};

/* The ring must not move while it is open. Returns 0 or a negative errno value. */
int ring_open(struct ring *ring, int map_fd, size_t size, struct reader *reader);
void ring_close(struct ring *ring);

/* Hands the reader every record that waits. Returns even if handlers keep sending. */
void ring_drain(struct ring *ring);
/* Call it when wake_fd is readable. */
void ring_acknowledge_wake(struct ring *ring);
