/* measure COMMAND...: runs it with its output thrown away, and prints the nanoseconds that passed, those of
 * processor time, and its peak memory in KiB. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static int64_t ns_of(struct timeval time) {
    return time.tv_sec * 1000000000L + time.tv_usec * 1000;
}

int main(int argc, char **argv) {
    int64_t start = now_ns();
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0 && dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0)
        execvp(argv[1], argv + 1);
    int status;
    struct rusage usage;
    if (child <= 0 || wait4(child, &status, 0, &usage) < 0 || status)
        return EXIT_FAILURE;
    printf("%ld %ld %ld\n", now_ns() - start, ns_of(usage.ru_utime) + ns_of(usage.ru_stime), usage.ru_maxrss);
    return EXIT_SUCCESS;
}
