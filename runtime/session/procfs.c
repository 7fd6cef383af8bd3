#include "runtime/session/procfs.h"

#include "runtime/store/run_state.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Creates the parent directories of `path` that lie beyond its first `from` bytes. */
static bool make_parents(struct arena *arena, const char *path, size_t from) {
    for (const char *slash = strchr(path + from + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        if (mkdir(arena_strndup(arena, path, slash - path), 0755) < 0 && errno != EEXIST)
            return false;
    return true;
}

/* Puts a new FIFO at the file's path. Its owner may always read and write, since tapster opens the other
 * end. */
static bool install_fifo(const struct procfs *procfs, const struct procfs_file *file) {
    unlink(procfs->directory.spare_path);
    return mkfifo(procfs->directory.spare_path, 0600) == 0 &&
           chmod(procfs->directory.spare_path, 0600 | file->event->file.mode) == 0 &&
           rename(procfs->directory.spare_path, file->path) == 0;
}

static bool create_file(struct procfs *procfs, struct arena *arena, struct procfs_file *file) {
    struct run_directory *directory = &procfs->directory;
    bool has_directory = directory->is_open || run_directory_open(directory, arena);
    int error = errno;
    file->path = arena_printf(arena, "%s/%s", directory->path, file->event->file.path);
    errno = error;
    if (!has_directory || !make_parents(arena, file->path, strlen(directory->path)) ||
        !install_fifo(procfs, file))
        return false;
    if (file->event->kind == EVENT_FILE_READ)
        return true;
    /* tapster is a writer too, so that it never sees end of file. */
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
        if (!procfs->directory.is_open && geteuid() != 0)
            report_note(diagnostics, (struct location){0}, "set $XDG_RUNTIME_DIR to a directory of your own");
        return false;
    }
    vector_push(arena, &procfs->files, file);
    return true;
}

bool procfs_open(struct procfs *procfs, struct arena *arena, struct diagnostics *diagnostics,
                 const struct program *program) {
    sweep_run_directories(arena);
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
    run_directory_close(&procfs->directory);
    vector_each (file, &procfs->files)
        if (file->feed->fd >= 0)
            close(file->feed->fd);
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
        if (install_fifo(procfs, file)) {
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
