#include "runtime/output/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdio_ext.h>
#include <unistd.h>

static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    struct stream *stream = cookie;
    for (size_t done = 0; done < size && !stream->error;) {
        ssize_t written = write(stream->fd, bytes + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN) /* whoever shares the descriptor made it non-blocking */
            poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            stream->error = errno;
    }
    return (ssize_t)size;
}

int stream_open(struct stream *stream, int fd) {
    *stream = (struct stream){.fd = fd};
    stream->file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_all});
    if (!stream->file)
        return -errno;
    setvbuf(stream->file, stream->buffer, _IOFBF, sizeof(stream->buffer));
    __fsetlocking(stream->file, FSETLOCKING_BYCALLER);
    return 0;
}

void stream_close(struct stream *stream) {
    if (stream->file)
        fclose(stream->file);
    stream->file = NULL;
}
