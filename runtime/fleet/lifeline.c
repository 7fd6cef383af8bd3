/* A separate thread watches the lifeline, since the main one may be stuck writing to the connection that was
 * lost. */
#include "runtime/fleet/lifeline.h"

#include "compiler/front_end.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/thread.h"

#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static int lifeline_fd;
static struct timespec patience;
static _Atomic bool fell_silent;

static void *keep_watch(void *unused) {
    char beats[256];
    int ready;
    while ((ready = ppoll(&(struct pollfd){.fd = lifeline_fd, .events = POLLIN}, 1, &patience, NULL)) > 0 &&
           read(lifeline_fd, beats, sizeof beats) > 0)
        continue;
    fell_silent = ready == 0;
    kill(getpid(), SIGTERM);
    return unused;
}

/* Reads up to a NUL. Returns NULL if the input ends first. */
static const char *read_field(struct arena *arena) {
    char *text = NULL;
    size_t size = 0;
    ssize_t length = getdelim(&text, &size, '\0', stdin);
    const char *field = length > 0 && !text[length - 1] ? arena_strdup(arena, text) : NULL;
    free(text);
    return field;
}

const struct source *lifeline_open(struct arena *arena, struct diagnostics *diagnostics,
                                   int64_t patience_ns) {
    const char *name = read_field(arena);
    const char *text = name ? read_field(arena) : NULL;
    pthread_t thread;
    signal(SIGTERM, SIG_DFL);      /* a direct: host inherits it ignored */
    prctl(PR_SET_NAME, "tapster"); /* a copied executable would be named after its descriptor */
    patience = timespec_of_ns(patience_ns);
    lifeline_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (text && freopen(_PATH_DEVNULL, "r", stdin) && start_quiet_thread(&thread, keep_watch, NULL) == 0)
        return source_of_text(arena, name, text);
    report_error(diagnostics, (struct location){0}, "no script arrived on the connection");
    return NULL;
}

bool lifeline_has_held(struct diagnostics *diagnostics) {
    if (fell_silent)
        report_error(diagnostics, (struct location){0}, "the connection fell silent, so tracing was stopped");
    return !fell_silent;
}
