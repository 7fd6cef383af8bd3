/* storm THREADS CALLS: each thread calls getpgid that often, with 1 to 8 in turn as the argument, and stays
 * on one CPU while that is online. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_THREADS = 64
};

static long calls;

static void *call(void *number) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(*(long *)number % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (long i = 0; i < calls; i++)
        syscall(SYS_getpgid, i % 8 + 1);
    return NULL;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return EXIT_FAILURE;
    calls = strtol(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    long numbers[MOST_THREADS];
    for (long i = 0; i < count; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, call, &numbers[i]);
    }
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
