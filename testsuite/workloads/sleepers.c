/* sleepers COUNT CALL: has that many threads inside nanosleep or futex at once, and then interrupts them. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_THREADS = 30000,
    STACK_SIZE = 64 * 1024
};

static struct sleeper {
    pthread_t thread;
    _Atomic pid_t id;
} sleepers[MOST_THREADS];

static const char *call;

static void *sleep_long(void *data) {
    ((struct sleeper *)data)->id = gettid();
    const struct timespec hour = {.tv_sec = 3600};
    if (strcmp(call, "futex") == 0)
        syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &hour);
    else
        nanosleep(&hour, NULL);
    return NULL;
}

static int is_asleep(pid_t thread) {
    char path[64], place[64] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/wchan", thread);
    FILE *file = fopen(path, "r");
    int is_there = file && fgets(place, sizeof place, file) && strstr(place, call);
    if (file)
        fclose(file);
    return is_there;
}

static void ignore(int signal_number) {
    (void)signal_number;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    call = argv[2];
    signal(SIGUSR1, ignore);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (long i = 0; i < count; i++)
        if (pthread_create(&sleepers[i].thread, &attributes, sleep_long, &sleepers[i]))
            return 1;
    for (long i = 0; i < count; i++)
        while (!is_asleep(sleepers[i].id))
            sched_yield();
    for (long i = 0; i < count; i++)
        pthread_kill(sleepers[i].thread, SIGUSR1);
    for (long i = 0; i < count; i++)
        pthread_join(sleepers[i].thread, NULL);
    return 0;
}
