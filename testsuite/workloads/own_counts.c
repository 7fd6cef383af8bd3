/* Threads that take page faults and sleep between start() and stop(), and tell verdict() what their own perf
 * events counted meanwhile. Thread n touches 100 * n pages. A switch may fall between a reading and a call,
 * so switches have a least and a most. */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREADS = 3,
    PAGES_PER_NUMBER = 100,
    PAGES_PER_SLEEP = 10,
};

#define PROBED __attribute__((noipa)) static

PROBED void start(void) {}

PROBED void stop(void) {}

PROBED void verdict(long number, long faults, long least_switches, long most_switches) {
    __asm__ volatile("" : : "r"(number), "r"(faults), "r"(least_switches), "r"(most_switches));
}

static int open_counter(uint64_t config) {
    struct perf_event_attr attributes = {
        .size = sizeof attributes, .type = PERF_TYPE_SOFTWARE, .config = config};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (fd < 0)
        err(1, "perf_event_open");
    return fd;
}

static long count(int fd) {
    long value;
    if (read(fd, &value, sizeof value) != sizeof value)
        err(1, "read");
    return value;
}

/* A sleep may be over before the thread has left its CPU. */
static void leave_cpu(int switches) {
    for (long before = count(switches); count(switches) == before;)
        usleep(1000);
}

static void measure(long number, int faults, int switches) {
    long pages = number * PAGES_PER_NUMBER;
    long page_size = getpagesize();
    volatile char *memory =
        mmap(NULL, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, (pages + 1) * page_size, MADV_NOHUGEPAGE);
    long most = -count(switches);
    start();
    long least = -count(switches);
    long taken = -count(faults);
    for (long page = 0; page < pages; page++) {
        memory[page * page_size] = 1;
        if (page % PAGES_PER_SLEEP == 0)
            leave_cpu(switches);
    }
    taken += count(faults);
    least += count(switches);
    stop();
    most += count(switches);
    verdict(number, taken, least, most);
}

static void *run(void *number) {
    int faults = open_counter(PERF_COUNT_SW_PAGE_FAULTS);
    int switches = open_counter(PERF_COUNT_SW_CONTEXT_SWITCHES);
    /* The first round brings in the code and the stack. */
    usleep(1);
    measure(0, faults, switches);
    measure(*(long *)number, faults, switches);
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    long numbers[THREADS];
    for (long i = 0; i < THREADS; i++) {
        numbers[i] = i + 1;
        pthread_create(&threads[i], NULL, run, &numbers[i]);
    }
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
