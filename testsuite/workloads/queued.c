/* Five children named "queued" wait on CPU 0 behind their real-time parent, which keeps the CPU for as many
 * of the kernel's ticks as make 300 ms. The parent then prints the id of each, the microseconds for which
 * the kernel saw it run, and how often it left the CPU.
 *
 * cflags: -static
 */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    CHILDREN = 5
};

static long coarse_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Counts the steps of the clock, so that a stall of the machine does not use up the time. */
static void spin(long milliseconds) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    for (long left = milliseconds * 1000000; left > 0; left -= tick.tv_nsec)
        for (long before = coarse_ns(); coarse_ns() == before;)
            continue;
}

static long ran_ns(pid_t child) {
    char text[100];
    snprintf(text, sizeof text, "/proc/%d/schedstat", child);
    FILE *file = fopen(text, "r");
    if (!file || !fgets(text, sizeof text, file))
        exit(1);
    fclose(file);
    return strtol(text, NULL, 10);
}

int main(void) {
    cpu_set_t first = {0};
    CPU_SET(0, &first);
    if (sched_setaffinity(0, sizeof first, &first) ||
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}))
        return 1;
    pid_t children[CHILDREN];
    for (int i = 0; i < CHILDREN; i++) {
        children[i] = fork();
        if (children[i] == 0) {
            raise(SIGSTOP);
            spin(20);
            _exit(0);
        }
        waitid(P_PID, children[i], &(siginfo_t){0}, WSTOPPED);
    }
    /* A page fault must not make the parent give up the CPU. */
    if (mlockall(MCL_CURRENT))
        return 1;
    spin(1);
    for (int i = 0; i < CHILDREN; i++)
        kill(children[i], SIGCONT);
    spin(300);
    for (int i = 0; i < CHILDREN; i++) {
        waitid(P_PID, children[i], &(siginfo_t){0}, WEXITED | WNOWAIT);
        long ran = ran_ns(children[i]);
        struct rusage usage;
        wait4(children[i], NULL, 0, &usage);
        printf("child %d %ld %ld\n", children[i], ran / 1000, usage.ru_nvcsw + usage.ru_nivcsw);
    }
    return 0;
}
