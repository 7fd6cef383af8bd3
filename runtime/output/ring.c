#include "runtime/output/ring.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

static int take_record(void *context, void *record, size_t size) {
    struct ring *ring = context;
    reader_take(ring->reader, record, size);
    ring->drained += size;
    /* Stop after a ring's worth of bytes, which includes all that was waiting at the start. A negative result
     * stops libbpf. */
    return ring->drained < ring->size ? 0 : -EAGAIN;
}

int ring_open(struct ring *ring, int map_fd, size_t size, struct reader *reader) {
    *ring = (struct ring){.reader = reader, .size = size};
    ring->buffer = ring_buffer__new(map_fd, take_record, ring, NULL);
    if (!ring->buffer)
        return -errno;

    /* libbpf's own descriptor is level-triggered, which would cut batches down to single records. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    ring->wake_fd = epoll_create1(EPOLL_CLOEXEC);
    if (ring->wake_fd < 0 || epoll_ctl(ring->wake_fd, EPOLL_CTL_ADD, map_fd, &event) < 0) {
        int error = -errno;
        ring_close(ring);
        return error;
    }
    return 0;
}

void ring_close(struct ring *ring) {
    if (!ring->buffer)
        return;
    if (ring->wake_fd >= 0)
        close(ring->wake_fd);
    ring_buffer__free(ring->buffer);
    ring->buffer = NULL;
}

void ring_drain(struct ring *ring) {
    ring->drained = 0;
    if (ring->buffer)
        ring_buffer__consume(ring->buffer);
}

void ring_acknowledge_wake(struct ring *ring) {
    struct epoll_event event;
    epoll_wait(ring->wake_fd, &event, 1, 0);
}
