/* A child named "rival" takes turns on one CPU with its parent, by yielding and by sleeping. Prints the
 * child's id, how often it left the CPU, and the microseconds that the kernel saw it wait for its turns.
 *
 * cflags: -static
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The child's waits add up to seconds, so that a stall of the machine hardly changes their sum. */
static void use_long_turn(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        continue;
    sched_yield();
}

static void take_turns(void) {
    prctl(PR_SET_NAME, "rival");
    for (int i = 0; i < 100; i++)
        sched_yield();
    for (int i = 0; i < 20; i++)
        usleep(1000);
}

static long waited_ns(pid_t child) {
    char text[100];
    snprintf(text, sizeof text, "/proc/%d/schedstat", child);
    FILE *file = fopen(text, "r");
    if (!file || !fgets(text, sizeof text, file))
        exit(1);
    fclose(file);
    char *second;
    strtol(text, &second, 10);
    return strtol(second, NULL, 10);
}

int main(void) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    /* Only among real-time tasks is a yield sure to hand over the CPU. */
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}))
        return 1;
    pid_t child = fork();
    if (child == 0) {
        take_turns();
        _exit(0);
    }
    siginfo_t ended = {0};
    while (waitid(P_PID, child, &ended, WEXITED | WNOWAIT | WNOHANG) == 0 && !ended.si_pid)
        use_long_turn();
    long waited = waited_ns(child);
    struct rusage usage;
    wait4(child, NULL, 0, &usage);
    printf("child %d %ld %ld\n", child, usage.ru_nvcsw + usage.ru_nivcsw, waited / 1000);
    return 0;
}
