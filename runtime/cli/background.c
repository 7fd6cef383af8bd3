#include "runtime/cli/background.h"

#include "runtime/export/encoder.h"
#include "runtime/kernel/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int armed_pipe[2];

/* Redirects the standard descriptors to /dev/null, so that whoever reads our output or errors sees end of
 * file. */
static void leave_terminal(struct diagnostics *diagnostics, const struct run_options *run) {
    const struct recorder *recorder = run->output->recorder;
    if (recorder)
        fprintf(stderr, "tapster: recording the last %.0f MiB of output; kill -USR2 %d dumps it into %s\n",
                in_mebibytes(recorder->capacity), getpid(), recorder->directory);
    setsid();
    int nothing = open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (nothing > STDERR_FILENO)
        close(nothing);
    diagnostics->stream = diagnostics->listen ? NULL
                          : run->encoder      ? run->encoder->messages
                                              : run->output->file;
    diagnostics->has_colour = false;
    TEMP_FAILURE_RETRY(write(armed_pipe[1], "", 1));
    close(armed_pipe[1]);
}

bool go_to_background(struct diagnostics *diagnostics, struct run_options *run) {
    pid_t pid = pipe2(armed_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        report_error(diagnostics, (struct location){0}, "cannot go to the background: %s", strerror(errno));
        return false;
    }
    close(armed_pipe[pid == 0 ? 0 : 1]);
    if (pid == 0) {
        run->on_armed = leave_terminal;
        return true;
    }
    char sign;
    if (TEMP_FAILURE_RETRY(read(armed_pipe[0], &sign, 1)) != 1)
        exit(EXIT_FAILURE);
    printf("%d\n", pid);
    exit(EXIT_SUCCESS);
}
