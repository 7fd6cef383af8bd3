/* stopwatch HOLD_MS COMMAND...: times a tracer as its user would. Under the name "measured" it keeps causing
 * an event of each kind until the tracer prints the line "hit". It lets the tracer run for HOLD_MS more, and
 * presses Ctrl-C. It prints the nanoseconds up to that line, and those from Ctrl-C until the tracer has
 * exited. The tracer's output goes to the file "output". */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MS_BETWEEN_EVENTS = 5
};

/* A thousand functions to probe, from spare_000 to spare_999. */
__asm__(".text\n"
        ".irpc a, 0123456789\n"
        ".irpc b, 0123456789\n"
        ".irpc c, 0123456789\n"
        ".type spare_\\a\\b\\c, @function\n"
        "spare_\\a\\b\\c: nop; ret\n"
        ".size spare_\\a\\b\\c, . - spare_\\a\\b\\c\n"
        ".endr\n"
        ".endr\n"
        ".endr");
void spare_500(void);

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void cause_events(int zero_fd) {
    char byte;
    if (read(zero_fd, &byte, 1) < 0 || getppid() < 0)
        err(EXIT_FAILURE, "cannot cause an event");
    close(socket(AF_INET, SOCK_STREAM, 0));
    spare_500();
}

/* Copies what the tracer has printed to `output`, and returns false at its end. */
static bool copy_output(int fd, FILE *output, bool *saw_hit) {
    char text[1 << 16];
    ssize_t length = read(fd, text, sizeof text);
    if (length <= 0)
        return false;
    fwrite(text, 1, length, output);
    *saw_hit |= memmem(text, length, "hit\n", strlen("hit\n")) != NULL;
    return true;
}

static bool is_readable(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, MS_BETWEEN_EVENTS) > 0;
}

int main(int argc, char **argv) {
    int ends[2], zero_fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    FILE *output = fopen("output", "we");
    if (argc < 3 || !output || pipe2(ends, O_CLOEXEC))
        errx(EXIT_FAILURE, "usage: stopwatch HOLD_MS COMMAND...");
    int64_t start = now_ns();
    pid_t tracer = fork();
    if (tracer == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && signal(SIGINT, SIG_DFL) != SIG_ERR)
        execvp(argv[2], argv + 2);
    if (tracer <= 0)
        err(EXIT_FAILURE, "%s", argv[2]);
    close(ends[1]);
    prctl(PR_SET_NAME, "measured");

    bool saw_hit = false;
    while (!saw_hit) {
        cause_events(zero_fd);
        if (is_readable(ends[0]) && !copy_output(ends[0], output, &saw_hit))
            errx(EXIT_FAILURE, "the tracer ended before its first event");
    }
    int64_t first_event = now_ns();
    prctl(PR_SET_NAME, "stopwatch");
    for (int64_t end = first_event + strtol(argv[1], NULL, 10) * 1000000; now_ns() < end;)
        if (is_readable(ends[0]))
            copy_output(ends[0], output, &saw_hit);

    int64_t interrupt = now_ns();
    kill(tracer, SIGINT);
    while (copy_output(ends[0], output, &saw_hit))
        continue;
    int status;
    if (waitpid(tracer, &status, 0) < 0 || status)
        errx(EXIT_FAILURE, "the tracer failed");
    printf("%ld %ld\n", first_event - start, now_ns() - interrupt);
    return fclose(output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
