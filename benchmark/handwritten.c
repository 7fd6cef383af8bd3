/* handwritten OBJECT JOB [COMMAND...]: the tracer that one would write for libbpf. It attaches the job's
 * programs, and prints its maps much as bpftrace does. Without a command it prints "hit" and waits for
 * Ctrl-C. */
#include "benchmark/handwritten.h"

#include <asm/unistd.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_US = 20 * 1000,
    SAMPLES_PER_SECOND = 10000,
    PROFILE_SAMPLES_PER_SECOND = 499
};

static void print_openat(const struct call *call) {
    static const char *const modes[] = {"O_RDONLY", "O_WRONLY", "O_RDWR", "O_ACCMODE"};
    static const struct {
        long bit;
        const char *name;
    } flags[] = {{O_CREAT, "|O_CREAT"},    {O_EXCL, "|O_EXCL"},         {O_TRUNC, "|O_TRUNC"},
                 {O_APPEND, "|O_APPEND"},  {O_NONBLOCK, "|O_NONBLOCK"}, {O_DIRECTORY, "|O_DIRECTORY"},
                 {O_CLOEXEC, "|O_CLOEXEC"}};
    char directory[16] = "AT_FDCWD";
    if ((int)call->arguments[0] != AT_FDCWD)
        snprintf(directory, sizeof directory, "%d", (int)call->arguments[0]);
    printf("%-5d openat(%s, \"%s\", %s", call->tid, directory, call->path,
           modes[call->arguments[2] & O_ACCMODE]);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (call->arguments[2] & flags[i].bit)
            fputs(flags[i].name, stdout);
    printf(") = %ld\n", call->result);
}

/* The lines for the workload's three calls are the same as those of strace.stp. */
static int print_record(void *context, void *record, size_t size) {
    (void)context;
    const struct line *line = record;
    const struct call *call = record;
    if (size == sizeof *line)
        printf("%s %d\n", line->name.text, line->tid);
    else if (call->number == __NR_openat)
        print_openat(call);
    else if (call->number == __NR_read)
        printf("%-5d read(%ld, %#lx, %ld) = %ld\n", call->tid, call->arguments[0], call->arguments[1],
               call->arguments[2], call->result);
    else if (call->number == __NR_close)
        printf("%-5d close(%ld) = %ld\n", call->tid, call->arguments[0], call->result);
    return 0;
}

static void print_map(const struct bpf_map *map) {
    int cpus = libbpf_num_possible_cpus();
    struct tally *tallies = calloc(cpus, sizeof *tallies);
    char key[TEXT_SIZE + 1] = "";
    bool is_named = bpf_map__key_size(map) >= NAME_SIZE;
    for (void *last = NULL; tallies && !bpf_map_get_next_key(bpf_map__fd(map), last, key); last = key) {
        long sum = 0;
        bpf_map_lookup_elem(bpf_map__fd(map), key, tallies);
        for (int cpu = 0; cpu < cpus; cpu++)
            sum += tallies[cpu].sum;
        if (sum)
            printf("@%s[%s]: %ld\n", bpf_map__name(map), is_named ? key : "", sum);
    }
    free(tallies);
}

static void attach(struct bpf_program *program, int sample_rate) {
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof clock, .freq = 1, .sample_freq = sample_rate};
    bool samples = bpf_program__type(program) == BPF_PROG_TYPE_PERF_EVENT;
    for (int cpu = 0; cpu < (samples ? libbpf_num_possible_cpus() : 1); cpu++)
        if (!(samples ? bpf_program__attach_perf_event(
                            program, (int)syscall(__NR_perf_event_open, &clock, -1, cpu, -1, 0))
                      : bpf_program__attach(program)))
            err(EXIT_FAILURE, "cannot attach %s", bpf_program__name(program));
}

static struct bpf_object *start_job(const char *path, const char *job, pid_t target) {
    struct bpf_object *object = bpf_object__open(path);
    struct bpf_program *program;
    if (!object)
        err(EXIT_FAILURE, "%s", path);
    bpf_object__for_each_program(program, object)
        bpf_program__set_autoload(program, strncmp(bpf_program__name(program), job, strlen(job)) == 0);
    struct bpf_map *constants = bpf_object__find_map_by_name(object, ".rodata");
    if (constants)
        bpf_map__set_initial_value(constants, &target, sizeof target);
    if (bpf_object__load(object))
        err(EXIT_FAILURE, "cannot load %s", job);
    bpf_object__for_each_program(program, object) if (bpf_program__autoload(program))
        attach(program, target ? SAMPLES_PER_SECOND : PROFILE_SAMPLES_PER_SECOND);
    return object;
}

static void trace_command(const char *path, const char *job, char **command) {
    pid_t child = fork();
    if (child == 0 && raise(SIGSTOP) == 0)
        execvp(command[0], command);
    if (child <= 0 || waitpid(child, NULL, WUNTRACED) < 0)
        err(EXIT_FAILURE, "%s", command[0]);
    struct bpf_object *object = start_job(path, job, child);
    int ring_fd = bpf_object__find_map_fd_by_name(object, "ring");
    struct ring_buffer *ring = ring_fd < 0 ? NULL : ring_buffer__new(ring_fd, print_record, NULL, NULL);
    kill(child, SIGCONT);
    for (bool has_ended = false; !has_ended; usleep(POLL_US)) {
        has_ended = waitpid(child, NULL, WNOHANG);
        if (ring)
            ring_buffer__consume(ring);
        fflush(stdout);
    }
    struct bpf_map *map;
    bpf_object__for_each_map(map, object) if (bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_HASH ||
                                              bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY) print_map(map);
}

static void trace_until_interrupted(const char *path, const char *job) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    start_job(path, job, 0);
    puts("hit");
    fflush(stdout);
    sigwaitinfo(&interrupt, NULL);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(EXIT_FAILURE, "usage: handwritten OBJECT JOB [COMMAND...]");
    if (argc > 3)
        trace_command(argv[1], argv[2], argv + 3);
    else
        trace_until_interrupted(argv[1], argv[2]);
    return EXIT_SUCCESS;
}
