/* The child waits by reading a pipe, so it ends by itself if tapster dies. Kernel handlers do nothing
 * before STATE_RUNNING, and the child sets that state in the shared heap once its wait is over: the first
 * system call that a script sees of it is the execve. */
#include "runtime/session/child.h"

#include "compiler/base/command.h"
#include "runtime/store/run_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_RUN = 127
};

_Noreturn static void wait_then_exec(int gate_fd, const char *path, char **words) {
    char go;
    if (TEMP_FAILURE_RETRY(read(gate_fd, &go, 1)) != 1)
        _exit(STATUS_NOT_RUN);
    close(gate_fd);
    advance_run_state(STATE_RUNNING);
    execvp(path, words);
    dprintf(STDERR_FILENO, "tapster: error: cannot run %s: %s\n", path, strerror(errno));
    _exit(STATUS_NOT_RUN);
}

bool child_fork(struct child *child, struct arena *arena, struct diagnostics *diagnostics,
                const char *command) {
    char **words = command_words(arena, command);
    /* Searching $PATH now keeps execvp's failed attempts out of the trace. */
    const char *path = find_program(arena, words[0]);
    int gate[2] = {-1, -1};
    pid_t pid = path && pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) {
        close(gate[1]);
        wait_then_exec(gate[0], path, words);
    }
    if (pid < 0)
        report_error(diagnostics, (struct location){0}, "cannot run %s: %s", words[0], strerror(errno));
    else
        *child = (struct child){.pid = pid, .is_held = true, .gate_fd = gate[1]};
    if (gate[0] >= 0)
        close(gate[0]);
    if (pid < 0 && gate[1] >= 0)
        close(gate[1]);
    return pid > 0;
}

void child_release(struct child *child) {
    /* If this fails, the child is dead or will end on seeing the pipe closed. */
    TEMP_FAILURE_RETRY(write(child->gate_fd, "", 1));
    close(child->gate_fd);
    child->is_held = false;
}

void child_cancel(struct child *child) {
    if (!child->is_held)
        return;
    kill(child->pid, SIGKILL);
    close(child->gate_fd);
    TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    *child = (struct child){0};
}

bool child_has_ended(struct child *child) {
    if (child->pid && !child->has_ended)
        child->has_ended = waitpid(child->pid, &child->wait_status, WNOHANG) != 0;
    return child->has_ended;
}

bool child_report_failure(const struct child *child, struct diagnostics *diagnostics) {
    int status = child->wait_status;
    if (!child->has_ended || status == 0)
        return false;
    if (WIFSIGNALED(status))
        report_warning(diagnostics, (struct location){0}, "the command was ended by signal %d (%s)",
                       WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        report_warning(diagnostics, (struct location){0}, "the command exited with status %d",
                       WEXITSTATUS(status));
    return true;
}
