/* A thread draws the line. A timer's signal would make the verifier abort the program that it is checking. */
#include "runtime/output/spinner.h"

#include "compiler/base/progress.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DELAY_NS NS_PER_SECOND
#define FRAME_NS (200 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop_asked = PTHREAD_COND_INITIALIZER;
static pthread_t thread;
static bool is_enabled, is_running, is_showing;

static void erase(void) {
    if (is_showing)
        fputs(ERASE_LINE, stderr);
    fflush(stderr);
    is_showing = false;
}

static void draw(int64_t elapsed_ns) {
    if (tcgetpgrp(STDERR_FILENO) != getpgrp()) /* a background job */
        return;
    struct progress progress = progress_now();
    fprintf(stderr, ERASE_LINE "tapster: %s", progress.activity);
    if (progress.total)
        fprintf(stderr, ", %zu of %zu", progress.done, progress.total);
    fprintf(stderr, " (%.1f s)", (double)elapsed_ns / NS_PER_SECOND);
    fflush(stderr);
    is_showing = true;
}

static void *spin(void *unused) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    pthread_mutex_lock(&mutex);
    for (int64_t wait_ns = DELAY_NS; is_running; wait_ns = FRAME_NS) {
        struct timespec due = timespec_of_ns(clock_ns(CLOCK_MONOTONIC) + wait_ns);
        if (pthread_cond_clockwait(&stop_asked, &mutex, CLOCK_MONOTONIC, &due) != 0)
            draw(clock_ns(CLOCK_MONOTONIC) - start_ns);
    }
    erase();
    pthread_mutex_unlock(&mutex);
    return unused;
}

static ssize_t write_message(void *unused, const char *bytes, size_t size) {
    (void)unused;
    pthread_mutex_lock(&mutex);
    erase();
    fwrite(bytes, 1, size, stderr);
    fflush(stderr);
    pthread_mutex_unlock(&mutex);
    return (ssize_t)size;
}

FILE *spinner_open(void) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return stderr;
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_message});
    if (!stream)
        return stderr;
    setvbuf(stream, NULL, _IOLBF, BUFSIZ);
    is_enabled = true;
    return stream;
}

void spinner_start(void) {
    if (!is_enabled || is_running)
        return;
    is_running = true;
    if (start_quiet_thread(&thread, spin, NULL) != 0)
        is_running = false;
}

void spinner_stop(void) {
    if (!is_running)
        return;
    pthread_mutex_lock(&mutex);
    is_running = false;
    pthread_cond_signal(&stop_asked);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}
