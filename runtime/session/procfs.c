#include "runtime/session/procfs.h"

#include "runtime/store/run_state.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can make a directory in /var/tmp, so one that exists is used only if nobody else can change it. */
static bool make_directory(const char *path) {
    if (mkdir(path, 0755) == 0)
        return true;
    struct stat status;
    if (errno != EEXIST || lstat(path, &status) < 0)
        return false;
    errno = EPERM;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* Makes each directory of `path` whose name ends at or behind `from`. */
static bool make_parents(struct procfs *procfs, struct arena *arena, const char *path, size_t from) {
    for (const char *slash = strchr(path + from, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *directory = arena_strndup(arena, path, slash - path);
        if (!make_directory(directory))
            return false;
        vector_push(arena, &procfs->created, directory);
    }
    return true;
}

/* The owner may always do both, since tapster opens the other end. */
static bool place_fifo(const struct procfs *procfs, const struct procfs_file *file) {
    unlink(procfs->spare_path);
    return mkfifo(procfs->spare_path, 0600) == 0 &&
           chmod(procfs->spare_path, 0600 | file->event->file.mode) == 0 &&
           rename(procfs->spare_path, file->path) == 0;
}

static bool create_file(struct procfs *procfs, struct arena *arena, struct procfs_file *file) {
    const struct passwd *user = getpwuid(geteuid());
    const char *owner = user ? user->pw_name : arena_printf(arena, "%u", geteuid());
    const char *shared = arena_printf(arena, "/var/tmp/systemtap-%s", owner);
    const char *own = arena_printf(arena, "%s/tapster_%d", shared, getpid());
    file->path = arena_printf(arena, "%s/%s", own, file->event->file.path);
    if (!make_directory(shared) || !make_parents(procfs, arena, file->path, strlen(own)))
        return false;

    procfs->spare_path = arena_printf(arena, "%s.new", own);
    vector_push(arena, &procfs->created, procfs->spare_path);
    if (!place_fifo(procfs, file))
        return false;
    vector_push(arena, &procfs->created, file->path);
    if (file->event->kind == EVENT_FILE_READ)
        return true;
    /* Being a writer too, tapster never sees the FIFO end. */
    file->feed->fd = open(file->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return file->feed->fd >= 0;
}

static bool add_hook(struct procfs *procfs, struct arena *arena, struct diagnostics *diagnostics,
                     const struct hook *hook) {
    vector_each (file, &procfs->files) {
        if (strcmp(file->event->file.path, hook->event.file.path) != 0)
            continue;
        if (file->event->kind == EVENT_FILE_WRITE && hook->event.kind == EVENT_FILE_WRITE) {
            vector_push(arena, &file->feed->hooks, hook);
            return true;
        }
        report_error(diagnostics, hook->location, "a procfs file with a read probe can have no other probe");
        report_note(diagnostics, (struct location){0},
                    "the file is a FIFO; give reads and writes a path each");
        return false;
    }

    struct procfs_file file = {.event = &hook->event, .feed = arena_new(arena, struct feed)};
    file.feed->fd = -1;
    file.feed->pause_ends_line = true;
    vector_push(arena, &file.feed->hooks, hook);
    if (!create_file(procfs, arena, &file)) {
        report_error(diagnostics, hook->location, "cannot create %s: %s", file.path, strerror(errno));
        return false;
    }
    vector_push(arena, &procfs->files, file);
    return true;
}

bool procfs_open(struct procfs *procfs, struct arena *arena, struct diagnostics *diagnostics,
                 const struct program *program) {
    vector_each (hook, &program->hooks) {
        enum event_kind kind = hook->event.kind;
        if (kind == EVENT_FILE_REPLY)
            procfs->reply = hook;
        if ((kind == EVENT_FILE_READ || kind == EVENT_FILE_WRITE) &&
            !add_hook(procfs, arena, diagnostics, hook))
            return false;
    }
    return true;
}

static int open_if_awaited(const struct procfs_file *file) {
    return file->event->kind == EVENT_FILE_READ ? open(file->path, O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

void procfs_close(struct procfs *procfs) {
    vector_each (file, &procfs->files) {
        /* A reader that still waits is let go, with nothing to read. */
        int fd = file->feed->fd >= 0 ? file->feed->fd : open_if_awaited(file);
        unlink(file->path);
        if (fd >= 0)
            close(fd);
    }
    for (size_t i = procfs->created.count; i-- > 0;)
        remove(procfs->created.items[i]);
    *procfs = (struct procfs){0};
}

/* Joins the pieces that the reply probe gives. The caller frees the text. */
static char *collect_answer(const struct procfs *procfs, const struct hook_runner *runner, size_t *length) {
    char *text = NULL;
    FILE *stream = open_memstream(&text, length);
    if (!stream)
        return NULL;
    const struct string *piece = HEAP(struct string, HEAP_EXCHANGE);
    do {
        exchange_put("", 0);
        if (procfs->reply)
            runner->run(runner->data, procfs->reply);
    } while (fwrite(piece->text, 1, piece->length, stream) > 0);
    fclose(stream);
    return text;
}

static void answer(const struct procfs *procfs, const struct procfs_file *file, int fd,
                   const struct hook_runner *runner) {
    exchange_put("", 0);
    size_t length = 0;
    char *text = runner->run(runner->data, file->feed->hooks.items[0])
                     ? collect_answer(procfs, runner, &length)
                     : NULL;
    if (!text)
        return;
    size_t room = file->event->file.max_size - 1; /* the size counts a NUL */
    size_t kept = length < room ? length : room;
    /* The pipe is empty, and is made to hold it all, so that a slow reader never holds up the run. */
    if (kept > PIPE_BUF)
        fcntl(fd, F_SETPIPE_SZ, (int)kept);
    ssize_t written = TEMP_FAILURE_RETRY(write(fd, text, kept));
    if (written >= 0 && (size_t)written < length)
        count_loss(0, LOSS_CUT_STRING);
    free(text);
}

/* So that a read sees the effect of every write before it. */
static void serve_writers(const struct procfs *procfs, const struct hook_runner *runner) {
    vector_each (file, &procfs->files)
        if (file->feed->fd >= 0)
            feed_serve(file->feed, runner);
}

void procfs_serve_readers(struct procfs *procfs, struct diagnostics *diagnostics,
                          const struct hook_runner *runner) {
    vector_each (file, &procfs->files) {
        int fd = open_if_awaited(file);
        if (fd < 0)
            continue;
        /* This reader keeps the old FIFO, so that it gets one answer however long it holds it open. */
        if (place_fifo(procfs, file)) {
            serve_writers(procfs, runner);
            answer(procfs, file, fd, runner);
        } else {
            report_error(diagnostics, (struct location){0}, "cannot create %s: %s", file->path,
                         strerror(errno));
            advance_run_state(STATE_FAILED);
        }
        close(fd);
    }
}
