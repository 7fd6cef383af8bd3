/* Sends itself signals in each way that there is, and then kills three children that are named "victim".
 *
 * cflags: -static
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void handle(int number) {
    (void)number;
}

static void signal_self(void) {
    struct sigaction action = {.sa_handler = handle};
    sigaddset(&action.sa_mask, SIGINT);
    sigaction(SIGUSR1, &action, NULL);
    kill(getpid(), SIGUSR1);
    syscall(SYS_tkill, gettid(), SIGUSR1);
    tgkill(getpid(), gettid(), SIGUSR1);
    sigqueue(getpid(), SIGUSR1, (union sigval){0});
    kill(getpid(), SIGWINCH);
}

static void await_timer(void) {
    /* The mask has a page of its own, which is not mapped when the call starts. */
    static const _Alignas(4096) union {
        unsigned long words[512];
        sigset_t set;
    } alarm = {{1UL << (SIGALRM - 1)}};
    sigset_t pending;
    madvise((void *)&alarm, sizeof alarm, MADV_DONTNEED);
    sigprocmask(SIG_BLOCK, &alarm.set, NULL);
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000}, NULL);
    sigwaitinfo(&alarm.set, NULL);
    sigpending(&pending);
}

static void kill_child(void) {
    prctl(PR_SET_NAME, "victim");
    pid_t child = fork();
    if (child == 0)
        for (;;)
            pause();
    prctl(PR_SET_NAME, "signals");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/* The handler's stack is not mapped. */
static void die_in_handler(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigaltstack(&(stack_t){.ss_sp = (void *)0x500000000, .ss_size = 1 << 20}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    kill(getpid(), SIGUSR2);
}

int main(void) {
    signal_self();
    await_timer();
    for (int i = 0; i < 3; i++)
        kill_child();
    if (fork() == 0) {
        prctl(PR_SET_NAME, "stackless");
        die_in_handler();
    }
    wait(NULL);
    return 0;
}
