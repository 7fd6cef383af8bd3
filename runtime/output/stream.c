#include "runtime/output/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    DEFERRING_WRITE_MS = 1,
    WAITING_WRITE_MS = 50,
};

/* Returns how much was written. An alarm cuts the call short, since making the descriptor non-blocking would
 * also affect the processes that share it. The alarm repeats, in case the first comes before the call. */
static size_t write_briefly(struct stream *stream, const char *bytes, size_t size) {
    int longest_ms = stream->backlog.size > stream->most_deferred ? WAITING_WRITE_MS : DEFERRING_WRITE_MS;
    const struct timeval period = {.tv_usec = 1000L * longest_ms};
    bool has_alarm = stream->keeps_waiting && !stream->is_regular_file;
    if (has_alarm)
        setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    ssize_t written = write(stream->fd, bytes, size);
    int error = written < 0 ? errno : 0;
    if (has_alarm)
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (error == EAGAIN) /* whoever shares the descriptor made it non-blocking */
        poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, longest_ms);
    else if (error && error != EINTR)
        stream->error = error;
    return error ? 0 : (size_t)written;
}

void stream_write_backlog(struct stream *stream) {
    struct backlog *backlog = &stream->backlog;
    while (backlog->size && !stream->error) {
        size_t written = write_briefly(stream, backlog->memory + backlog->start, backlog->size);
        backlog_remove(backlog, written);
        if (backlog->size <= stream->most_deferred)
            return;
        if (!stream->error && stream->keeps_waiting && !stream->keeps_waiting(stream->data))
            stream->error = ECANCELED;
    }
    stream->abandoned_bytes += backlog->size;
    backlog_remove(backlog, backlog->size);
}

static void write_all(struct stream *stream, const char *bytes, size_t size) {
    size_t written = size && !stream->backlog.size && !stream->error ? write_briefly(stream, bytes, size) : 0;
    if (stream->error)
        stream->abandoned_bytes += size;
    else if (!backlog_add(&stream->backlog, bytes + written, size - written))
        stream->error = ENOMEM;
    if (stream->backlog.size > stream->most_deferred ||
        (stream->backlog.size && poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, 0) > 0))
        stream_write_backlog(stream);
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
    if (stream->before_write)
        stream->before_write(stream->watcher, bytes, size);
    if (stream->has_started)
        (stream->rotation.most_bytes ? write_whole_lines : write_all)(stream, bytes, size);
    else if (!backlog_add(&stream->backlog, bytes, size))
        stream->error = ENOMEM;
    return (ssize_t)size;
}

static ssize_t record_bytes(void *cookie, const char *bytes, size_t size) {
    struct stream *stream = cookie;
    if (!recorder_add(stream->recorder, bytes, size))
        stream->error = ENOMEM;
    return (ssize_t)size;
}

static bool report_failure(const struct stream *stream, struct diagnostics *diagnostics, int error) {
    report_error(diagnostics, (struct location){0}, "cannot write to %s: %s",
                 stream->rotation.format ? stream->rotation.path : "standard output", strerror(error));
    return false;
}

static bool open_file(struct stream *stream, struct diagnostics *diagnostics,
                      cookie_write_function_t *write) {
    if (!(stream->file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write})))
        return report_failure(stream, diagnostics, errno);
    setvbuf(stream->file, stream->buffer, _IOFBF, sizeof(stream->buffer));
    __fsetlocking(stream->file, FSETLOCKING_BYCALLER);
    return true;
}

bool stream_open(struct stream *stream, struct diagnostics *diagnostics) {
    if (stream->recorder) {
        stream->fd = -1;
        stream->has_started = true;
        return open_file(stream, diagnostics, record_bytes);
    }
    stream->fd = stream->rotation.format ? rotation_open(&stream->rotation)
                                         : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (stream->fd < 0 && stream->rotation.obstacle) {
        report_error(diagnostics, (struct location){0}, "cannot write to %s: %s", stream->rotation.path,
                     stream->rotation.obstacle);
        return false;
    }
    struct stat status;
    if (stream->fd < 0 || fstat(stream->fd, &status) != 0)
        return report_failure(stream, diagnostics, errno);
    stream->is_regular_file = S_ISREG(status.st_mode);
    stream->has_started = !stream->rotation.format || !stream->is_regular_file;
    return open_file(stream, diagnostics, take_bytes);
}

void stream_start(struct stream *stream) {
    if (stream->has_started)
        return;
    stream->has_started = true;
    if (!rotation_replace_earlier(&stream->rotation, stream->fd))
        stream->error = errno;
    struct backlog early = stream->backlog;
    stream->backlog = (struct backlog){0};
    if (early.size)
        take_bytes(stream, early.memory, early.size);
    backlog_remove(&early, early.size);
}

/* Ends the output of a run that never started. Under --format=json its messages are records, which are
 * written unless that would overwrite an earlier run's output. */
static void end_unstarted(struct stream *stream) {
    if (stream->backlog.size && !stream->rotation.has_earlier_output) {
        stream_start(stream);
        return;
    }
    backlog_remove(&stream->backlog, stream->backlog.size);
    if (stream->rotation.was_created)
        unlink(stream->rotation.path);
}

void stream_next_file(struct stream *stream) {
    if (!stream->rotation.format || !stream->is_regular_file)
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
    if (!stream->has_started)
        end_unstarted(stream);
    write_held(stream);
    if (stream->fd >= 0 && close(stream->fd) < 0 && !stream->error)
        stream->error = errno;
    rotation_close(&stream->rotation);
    if (stream->error == ECANCELED) {
        report_error(diagnostics, (struct location){0},
                     "%zu bytes of output were lost, as the reader had not taken them",
                     stream->abandoned_bytes);
        return false;
    }
    return !stream->error || stream->error == EPIPE || report_failure(stream, diagnostics, stream->error);
}
