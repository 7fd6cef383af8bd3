/* preempted THREADS CALLS [PERIOD]: the threads share one CPU, and each calls step() that often, which calls
 * getpgid. With a period in microseconds, a real-time thread there wakes that often and takes a step too, so
 * it preempts the others at any instruction that the kernel allows. Prints how many steps were taken.
 *
 * cflags: -O0
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_THREADS = 64
};

static long calls, period, urgent_steps;
static atomic_bool has_finished;

/* The argument is the caller's thread id, so that a handler can tell its own values from another's. */
void step(long thread);
void step(long thread) {
    syscall(SYS_getpgid, thread);
}

static void *take_steps(void *unused) {
    pid_t thread = gettid();
    for (long i = 0; i < calls; i++)
        step(thread);
    return unused;
}

static void *preempt(void *unused) {
    pid_t thread = gettid();
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}))
        exit(EXIT_FAILURE);
    for (; !has_finished; urgent_steps++) {
        usleep(period);
        step(thread);
    }
    return unused;
}

int main(int argc, char **argv) {
    long count = argc >= 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return EXIT_FAILURE;
    calls = strtol(argv[2], NULL, 10);
    period = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    pthread_t threads[MOST_THREADS], urgent;
    if (sched_setaffinity(0, sizeof one, &one) || (period && pthread_create(&urgent, NULL, preempt, NULL)))
        return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, take_steps, NULL))
            return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    has_finished = true;
    if (period)
        pthread_join(urgent, NULL);
    printf("%ld\n", count * calls + urgent_steps);
    return EXIT_SUCCESS;
}
