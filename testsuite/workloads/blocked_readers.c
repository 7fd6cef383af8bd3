/* blocked_readers COUNT: has that many threads inside read(2) at once, and then lets them all return. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1000
};

static int gate[2];
static _Atomic pid_t latest;

static void *sleep_at_gate(void *unused) {
    char byte;
    latest = gettid();
    if (read(gate[0], &byte, 1) != 1)
        exit(1);
    return unused;
}

static int is_at_gate(pid_t thread) {
    char path[64], place[64] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/wchan", thread);
    FILE *file = fopen(path, "r");
    int is_there = file && fgets(place, sizeof place, file) && strstr(place, "pipe_read");
    if (file)
        fclose(file);
    return is_there;
}

int main(int argc, char **argv) {
    static pthread_t threads[MOST_THREADS];
    static char bytes[MOST_THREADS];
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS || pipe(gate))
        return 2;
    for (long i = 0; i < count; i++) {
        latest = 0;
        if (pthread_create(&threads[i], NULL, sleep_at_gate, NULL))
            return 1;
        while (!is_at_gate(latest))
            usleep(1000);
    }
    if (write(gate[1], bytes, count) != count)
        return 1;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
