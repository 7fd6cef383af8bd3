/* Threads that are stuck for good, each in its own way and with its name for that. Two deadlock on mutexes
 * under 200 calls with large frames, and the main thread joins one of them. One reads standard input, and one
 * sleeps in a signal handler on a stack of its own. With an argument, one more spins.
 * Each prints its name, its id and the time in microseconds just before it blocks.
 * cflags: -fomit-frame-pointer -fno-optimize-sibling-calls */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum {
    DEPTH = 200,
    FRAME_BYTES = 1024,
    SIGNAL_STACK_BYTES = 256 * 1024,
};

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;

static void announce(const char *name) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pthread_setname_np(pthread_self(), name);
    dprintf(STDOUT_FILENO, "%s %d %ld\n", name, gettid(), now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

static NOINLINE void lock_both(int first) {
    pthread_mutex_lock(&locks[first]);
    pthread_barrier_wait(&both_hold_one);
    announce(first ? "right" : "left");
    pthread_mutex_lock(&locks[!first]);
}

static NOINLINE int descend(int depth, int first) { // NOLINT(misc-no-recursion)
    volatile char frame[FRAME_BYTES];
    frame[0] = 1;
    if (depth > 1)
        descend(depth - 1, first);
    else
        lock_both(first);
    return frame[0];
}

static void *locker(void *is_right) {
    descend(DEPTH, is_right != NULL);
    return NULL;
}

static void *reader(void *unused) {
    char byte;
    announce("reader");
    while (read(STDIN_FILENO, &byte, sizeof byte) > 0)
        continue;
    return unused;
}

static void on_signal(int signal) {
    (void)signal;
    announce("handler"); // NOLINT(bugprone-signal-handler): the thread raises the signal itself
    sleep(3600);
}

static void *signaller(void *unused) {
    static char memory[SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    return unused;
}

static void *spinner(void *unused) {
    announce("spinner");
    for (volatile int spins = 1; spins;)
        continue;
    return unused;
}

int main(int argc, char *argv[]) {
    (void)argv;
    pthread_t left, other;
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&left, NULL, locker, NULL);
    pthread_create(&other, NULL, locker, locks);
    pthread_create(&other, NULL, reader, NULL);
    pthread_create(&other, NULL, signaller, NULL);
    if (argc > 1)
        pthread_create(&other, NULL, spinner, NULL);
    announce("deadlock");
    return pthread_join(left, NULL);
}
