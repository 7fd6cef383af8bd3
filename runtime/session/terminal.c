/* No signal handler runs for SIGKILL. So a small process, the guard, waits for this one to die, and then puts
 * the terminal back. */
#include "runtime/session/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static struct {
    int fd; /* or -1 */
    const char *farewell;
    struct termios saved, changed;
    volatile sig_atomic_t is_changed;
    struct sigaction previous_on_suspend;
    pid_t guard;
    int lifeline; /* the guard reads the other end of this pipe */
} terminal = {.fd = -1};

static void put_back(int fd) {
    TEMP_FAILURE_RETRY(write(fd, terminal.farewell, strlen(terminal.farewell)));
    tcsetattr(fd, TCSANOW, &terminal.saved);
}

/* A terminal that is not the controlling one has no foreground job. */
static bool is_in_foreground(void) {
    pid_t foreground = tcgetpgrp(terminal.fd);
    return foreground <= 0 || foreground == getpgrp();
}

static void restore_mode(void) {
    if (terminal.is_changed && is_in_foreground())
        put_back(terminal.fd);
    terminal.is_changed = false;
}

static void on_suspend(int number) {
    int saved_errno = errno;
    struct sigaction own;
    restore_mode();
    sigaction(number, &terminal.previous_on_suspend, &own);
    raise(number);
    sigaction(number, &own, NULL);
    errno = saved_errno;
}

/* Runs with all signals blocked, which also lets it change the terminal from the background. */
_Noreturn static void guard(int lifeline) {
    setpgid(0, 0);
    prctl(PR_SET_NAME, "terminal-guard");
    int own_fd = fcntl(terminal.fd, F_DUPFD, STDERR_FILENO);
    dup2(lifeline, STDIN_FILENO);
    dup2(own_fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO); /* or the probes would stay attached for as long as the guard lives */
    char unused;
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &unused, 1));
    /* The shell may have set a mode of its own by now. */
    struct termios mode;
    if (tcgetattr(STDOUT_FILENO, &mode) == 0 && mode.c_lflag == terminal.changed.c_lflag &&
        mode.c_iflag == terminal.changed.c_iflag)
        put_back(STDOUT_FILENO);
    else
        TEMP_FAILURE_RETRY(write(STDOUT_FILENO, terminal.farewell, strlen(terminal.farewell)));
    _exit(0);
}

static void start_guard(void) {
    int ends[2];
    terminal.guard = -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    if ((terminal.guard = fork()) == 0)
        guard(ends[0]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    terminal.lifeline = ends[1];
    if (terminal.guard < 0)
        close(ends[1]);
}

void terminal_take(int fd, const char *farewell) {
    if (tcgetattr(fd, &terminal.saved) < 0)
        return;
    terminal.fd = fd;
    terminal.farewell = farewell;
    terminal.changed = terminal.saved;
    terminal.changed.c_lflag &= ~(ICANON | ECHO);
    terminal.changed.c_cc[VMIN] = 1;
    terminal.changed.c_cc[VTIME] = 0;
    start_guard();
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = on_suspend, .sa_flags = SA_RESTART | SA_NODEFER},
              &terminal.previous_on_suspend);
    terminal_keep();
}

bool terminal_keep(void) {
    if (terminal.fd < 0)
        return false;
    if (!is_in_foreground()) {
        terminal.is_changed = false;
    } else if (!terminal.is_changed) {
        terminal.is_changed = true;
        tcsetattr(terminal.fd, TCSANOW, &terminal.changed);
    }
    return terminal.is_changed;
}

void terminal_give_back(void) {
    if (terminal.fd < 0)
        return;
    restore_mode();
    sigaction(SIGTSTP, &terminal.previous_on_suspend, NULL);
    if (terminal.guard > 0) {
        kill(terminal.guard, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(terminal.guard, NULL, 0));
        close(terminal.lifeline);
    }
    terminal.fd = -1;
}
