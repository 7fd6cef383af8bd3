#include "runtime/output/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_all(struct stream *stream, const char *bytes, size_t size) {
    for (size_t done = 0; done < size && !stream->error;) {
        ssize_t written = write(stream->fd, bytes + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN) /* whoever shares the descriptor made it non-blocking */
            poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            stream->error = errno;
    }
}

/* The descriptor keeps its number, since the session watches it. */
static void switch_file(struct stream *stream) {
    int fd = rotation_next(&stream->rotation);
    if (fd < 0 || dup3(fd, stream->fd, O_CLOEXEC) < 0)
        stream->error = errno;
    if (fd >= 0)
        close(fd);
}

static void write_to_files(struct stream *stream, const char *bytes, size_t size) {
    while (size && !stream->error) {
        size_t taken = rotation_take(&stream->rotation, bytes, size);
        write_all(stream, bytes, taken);
        bytes += taken;
        size -= taken;
        if (size)
            switch_file(stream);
    }
}

static void write_held(struct stream *stream) {
    write_to_files(stream, stream->line, stream->held);
    stream->held = 0;
}

static void write_whole_lines(struct stream *stream, const char *bytes, size_t size) {
    while (size) {
        size_t room = sizeof stream->line - stream->held;
        size_t taken = size < room ? size : room;
        const char *newline = memrchr(bytes, '\n', taken);
        taken = newline ? (size_t)(newline + 1 - bytes) : taken;
        memcpy(stream->line + stream->held, bytes, taken);
        stream->held += taken;
        if (newline || stream->held == sizeof stream->line)
            write_held(stream);
        bytes += taken;
        size -= taken;
    }
}

static ssize_t take_bytes(void *cookie, const char *bytes, size_t size) {
    struct stream *stream = cookie;
    (stream->rotation.most_bytes ? write_whole_lines : write_all)(stream, bytes, size);
    return (ssize_t)size;
}

static bool report_failure(const struct stream *stream, struct diagnostics *diagnostics, int error) {
    report_error(diagnostics, (struct location){0}, "cannot write to %s: %s",
                 stream->rotation.format ? stream->rotation.path : "standard output", strerror(error));
    return false;
}

bool stream_open(struct stream *stream, struct diagnostics *diagnostics) {
    stream->fd = stream->rotation.format ? rotation_next(&stream->rotation)
                                         : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (stream->fd >= 0)
        stream->file = fopencookie(stream, "w", (cookie_io_functions_t){.write = take_bytes});
    if (!stream->file)
        return report_failure(stream, diagnostics, errno);
    setvbuf(stream->file, stream->buffer, _IOFBF, sizeof(stream->buffer));
    __fsetlocking(stream->file, FSETLOCKING_BYCALLER);
    return true;
}

void stream_next_file(struct stream *stream) {
    struct stat status;
    if (!stream->rotation.format || fstat(stream->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    fflush(stream->file);
    write_held(stream);
    switch_file(stream);
}

bool stream_close(struct stream *stream, struct diagnostics *diagnostics) {
    if (!stream->file)
        return true;
    fclose(stream->file);
    stream->file = NULL;
    write_held(stream);
    if (close(stream->fd) < 0 && !stream->error)
        stream->error = errno;
    rotation_close(&stream->rotation);
    return !stream->error || stream->error == EPIPE || report_failure(stream, diagnostics, stream->error);
}
