/* Stages events in the lives of processes. The argument is one of the words in main().
 *
 * cflags: -static
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child has its name from the start. */
static pid_t start(const char *name, void (*life)(void)) {
    prctl(PR_SET_NAME, name);
    pid_t child = fork();
    if (child == 0) {
        life();
        _exit(0);
    }
    prctl(PR_SET_NAME, "lives");
    return child;
}

static void succeed(void) {}

static void fail_late(void) {
    usleep(200000);
    _exit(3);
}

static void idle(void) {
    for (;;)
        pause();
}

static void crash(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    *(volatile char *)crash = 0;
}

static void dump_core(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    abort();
}

static void time_out(void) {
    ualarm(1000, 0);
    idle();
}

static void *idle_thread(void *unused) {
    prctl(PR_SET_NAME, "worker");
    idle();
    return unused;
}

static void end_with_threads(void) {
    pthread_t thread;
    for (int i = 0; i < 4; i++)
        pthread_create(&thread, NULL, idle_thread, NULL);
    _exit(7);
}

static void end_children(void) {
    waitpid(start("succeeds", succeed), NULL, 0);
    waitpid(start("fails", fail_late), NULL, 0);
    waitpid(start("crashes", crash), NULL, 0);
    waitpid(start("aborts", dump_core), NULL, 0);
    waitpid(start("times-out", time_out), NULL, 0);
    kill(start("terminated", idle), SIGTERM);
    wait(NULL);
    for (int i = 0; i < 20; i++)
        waitpid(start("threaded", end_with_threads), NULL, 0);
}

static void become_nobody(void) {
    if (setresgid(65534, 65534, 65534) || setuid(65534))
        _exit(1);
}

static pid_t victim;

static void signal_as_nobody(void) {
    become_nobody();
    kill(victim, SIGWINCH);
}

/* Only the last signal has an effect. */
static void send_signals(void) {
    victim = start("victim", idle);
    char directory[32];
    snprintf(directory, sizeof directory, "/proc/%d", victim);
    printf("%d\n", victim);
    setpgid(victim, victim);
    kill(victim, 0);
    kill(victim, SIGWINCH);
    syscall(SYS_tkill, victim, SIGURG);
    tgkill(victim, victim, SIGCONT);
    sigqueue(victim, SIGCHLD, (union sigval){0});
    kill(-victim, SIGWINCH);
    kill(4194304, SIGWINCH); /* above the greatest id */
    waitpid(start("stranger", signal_as_nobody), NULL, 0);
    syscall(SYS_pidfd_send_signal, open(directory, O_RDONLY), SIGURG, NULL, 0);
    syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, victim, 0), SIGKILL, NULL, 0);
    wait(NULL);
}

static void drop_privileges(void) {
    for (int i = 0; i < 3; i++)
        if (chroot("/"))
            _exit(1);
    become_nobody();
    for (int i = 0; i < 5; i++)
        if (!chroot("/"))
            _exit(1);
    if (!setuid(0))
        _exit(1);
}

int main(int argc, char *argv[]) {
    if (argc != 2)
        return 2;
    printf("%d\n", getpid());
    fflush(stdout);
    if (strcmp(argv[1], "end") == 0)
        end_children();
    else if (strcmp(argv[1], "signal") == 0)
        send_signals();
    else if (strcmp(argv[1], "drop") == 0)
        drop_privileges();
    return 0;
}
