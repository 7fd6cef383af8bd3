/* load WORK COUNT: causes that many events under the name "measured", and appends to the file "cost" how many
 * nanoseconds of processor time it and its parent, the tracer, used meanwhile. More such pairs may follow.
 * load contended COUNT: likewise, with that many calls of getpgid on each CPU at once.
 * load rates COUNT RATE...: causes that many at each rate, under a name of its own, and appends a line
 * for each: the name, the events, and the rate that it reached. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_SECOND = 1000000000,
    BURST = 50
};

static int zero_fd, null_fd;
static char buffer[256];

/* The uprobe's site. A push is the first instruction, which the kernel emulates rather than steps. */
void serve(const char *request);
__attribute__((noinline, optimize("no-omit-frame-pointer", "O0"))) void serve(const char *request) {
    (void)request;
}

static void ask_group(void) {
    syscall(SYS_getpgid, 1);
}

static void ask_new_group(void) {
    static long process;
    syscall(SYS_getpgid, ++process);
}

static void read_zeroes(void) {
    syscall(SYS_read, zero_fd, buffer, 64);
}

static void transfer(void) {
    static int turn;
    syscall(turn ? SYS_write : SYS_read, turn ? null_fd : zero_fd, buffer, 64);
    turn = !turn;
}

static void call(void) {
    serve("measured");
}

static void compute_in_kernel(void) {
    syscall(SYS_getrandom, buffer, sizeof buffer, 0);
}

/* These have no frame pointers. The bits of `path` choose between them at each of eight levels. */
static void descend(unsigned path);

__attribute__((noipa)) static void turn_left(unsigned path) {
    descend(path);
    buffer[0]++;
}

__attribute__((noipa)) static void turn_right(unsigned path) {
    descend(path);
    buffer[1]++;
}

static void descend(unsigned path) { /* NOLINT(misc-no-recursion) */
    if (path > 1)
        (path & 1 ? turn_left : turn_right)(path / 2);
    else
        for (volatile int step = 0; step < 1000;)
            step++;
}

static void compute_deep_down(void) {
    static unsigned turn;
    descend(1 << 8 | turn++ % 32);
}

static void time_out(void) {
    syscall(SYS_poll, NULL, 0, 0);
}

static void use_file(void) {
    static int turn, fd;
    if (turn == 0)
        fd = open("/dev/zero", O_RDONLY);
    else if (turn == 1)
        syscall(SYS_read, fd, buffer, 77);
    else
        close(fd);
    turn = (turn + 1) % 3;
}

static const struct work {
    const char *name;
    void (*cause_event)(void);
} works[] = {{"getpgid", ask_group}, {"read", read_zeroes},          {"transfer", transfer},
             {"call", call},         {"compute", compute_in_kernel}, {"poll", time_out},
             {"files", use_file},    {"descend", compute_deep_down}, {"keys", ask_new_group}};

static int64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static int64_t tracer_ns(void) {
    clockid_t tracer;
    return clock_getcpuclockid(getppid(), &tracer) == 0 ? clock_ns(tracer) : 0;
}

/* Long enough for any of the tracers to print what is pending. */
static void let_tracer_catch_up(void) {
    for (int64_t before = -NS_PER_SECOND; tracer_ns() - before > NS_PER_SECOND / 1000;) {
        before = tracer_ns();
        usleep(120 * 1000);
    }
}

static void measure(FILE *report, const struct work *work, long count) {
    let_tracer_catch_up();
    int64_t tracer_before = tracer_ns();
    int64_t own_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    prctl(PR_SET_NAME, "measured");
    for (long event = 0; event < count; event++)
        work->cause_event();
    prctl(PR_SET_NAME, "load");
    int64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID) - own_before;
    let_tracer_catch_up();
    fprintf(report, "%ld\n", own + tracer_ns() - tracer_before);
}

static pthread_barrier_t starting_line;
static long events_per_cpu;
static _Atomic int64_t contenders_ns;

static void *contend(void *unused) {
    pthread_barrier_wait(&starting_line);
    int64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long event = 0; event < events_per_cpu; event++)
        ask_group();
    contenders_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    return unused;
}

static void start_contender(pthread_t *thread, int cpu) {
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) || pthread_attr_setaffinity_np(&attributes, sizeof one, &one) ||
        pthread_create(thread, &attributes, contend, NULL))
        exit(EXIT_FAILURE);
    pthread_attr_destroy(&attributes);
}

static void measure_contended(FILE *report, long count) {
    static pthread_t threads[CPU_SETSIZE];
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) ||
        pthread_barrier_init(&starting_line, NULL, CPU_COUNT(&cpus)))
        exit(EXIT_FAILURE);
    events_per_cpu = count;
    /* The job prints nothing meanwhile, and under emulation an idle tracer never seems to have caught up. */
    usleep(500 * 1000);
    int64_t tracer_before = tracer_ns();
    int started = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            start_contender(&threads[started++], cpu);
    while (started)
        pthread_join(threads[--started], NULL);
    fprintf(report, "%ld\n", contenders_ns + tracer_ns() - tracer_before);
}

/* The rate reached counts the tracer's backlog too, so that a large buffer cannot pass for speed. */
static void keep_rate(FILE *report, long rate, long count) {
    char name[16];
    snprintf(name, sizeof name, "r%ld", rate);
    let_tracer_catch_up();
    prctl(PR_SET_NAME, name);
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    for (long event = 0; event < count; event++) {
        ask_group();
        int64_t ahead = event % BURST ? 0 : start + event * NS_PER_SECOND / rate - clock_ns(CLOCK_MONOTONIC);
        if (ahead > 0)
            nanosleep(&(struct timespec){.tv_nsec = ahead}, NULL);
    }
    int64_t elapsed = clock_ns(CLOCK_MONOTONIC) - start;
    int64_t tracer_before = tracer_ns();
    let_tracer_catch_up();
    fprintf(report, "%s %ld %ld\n", name, count,
            count * NS_PER_SECOND / (elapsed + tracer_ns() - tracer_before));
}

int main(int argc, char **argv) {
    FILE *report = fopen("cost", "a");
    if (argc < 3 || !report)
        return EXIT_FAILURE;
    long count = strtol(argv[2], NULL, 10);
    zero_fd = open("/dev/zero", O_RDONLY);
    null_fd = open("/dev/null", O_WRONLY);
    for (int at = 1; at + 1 < argc; at += 2)
        for (size_t i = 0; i < sizeof works / sizeof *works; i++)
            if (strcmp(works[i].name, argv[at]) == 0)
                measure(report, &works[i], strtol(argv[at + 1], NULL, 10));
    if (strcmp(argv[1], "contended") == 0)
        measure_contended(report, count);
    for (int i = 3; strcmp(argv[1], "rates") == 0 && i < argc; i++)
        keep_rate(report, strtol(argv[i], NULL, 10), count);
    return fclose(report) ? EXIT_FAILURE : EXIT_SUCCESS;
}
