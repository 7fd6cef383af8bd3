/* readers CALLS: a thread on each CPU calls read(2) that often, for 1 to 8 bytes in turn. Nothing else in the
 * program calls it. Prints the calls, the bytes, and the timer interrupts that the kernel counted meanwhile.
 *
 * cflags: -static
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long calls;
static _Atomic long all_bytes;

static long timer_interrupts(void) {
    static char text[1 << 20];
    int fd = open("/proc/interrupts", O_RDONLY);
    ssize_t length = 0;
    for (ssize_t got; (got = pread(fd, text + length, sizeof text - 1 - length, length)) > 0;)
        length += got;
    text[length] = '\0';
    close(fd);
    /* The counts follow the colon, on the line that starts with LOC or, on arm64, ends with arch_timer. */
    char *name = strstr(text, "arch_timer");
    char *next = name ? memrchr(text, ':', name - text) : strstr(text, "LOC:");
    if (!next)
        exit(EXIT_FAILURE);
    next = strchr(next, ':') + 1;
    long sum = 0;
    for (char *number = NULL; number != next;) {
        number = next;
        sum += strtol(number, &next, 10);
    }
    return sum;
}

static void *read_zeroes(void *unused) {
    char buffer[8];
    long bytes = 0;
    int fd = open("/dev/zero", O_RDONLY);
    for (long i = 0; i < calls; i++)
        bytes += read(fd, buffer, i % sizeof buffer + 1);
    all_bytes += bytes;
    return unused;
}

static void start_reader(pthread_t *thread, int cpu) {
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) || pthread_attr_setaffinity_np(&attributes, sizeof one, &one) ||
        pthread_create(thread, &attributes, read_zeroes, NULL))
        exit(EXIT_FAILURE);
    pthread_attr_destroy(&attributes);
}

int main(int argc, char **argv) {
    static pthread_t threads[CPU_SETSIZE];
    cpu_set_t cpus;
    if (argc != 2 || sched_getaffinity(0, sizeof cpus, &cpus))
        return EXIT_FAILURE;
    calls = strtol(argv[1], NULL, 10);
    long interrupts_before = timer_interrupts();
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            start_reader(&threads[count++], cpu);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld %ld\n", count * calls, all_bytes, timer_interrupts() - interrupts_before);
    return EXIT_SUCCESS;
}
