/* crowd COUNT: has that many threads inside readv(2) at once, and then lets them all return. Unlike
 * blocked_readers, it starts them as fast as it can, and makes that call nowhere else. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MOST_THREADS = 100000,
    STACK_SIZE = 32 * 1024
};

static struct member {
    pthread_t thread;
    _Atomic pid_t id;
} members[MOST_THREADS];

static int gate[2];

static void *sleep_at_gate(void *data) {
    struct member *member = data;
    char byte;
    member->id = gettid();
    if (readv(gate[0], &(struct iovec){&byte, 1}, 1) != 0)
        exit(EXIT_FAILURE);
    return NULL;
}

static bool is_at_gate(const struct member *member) {
    char path[64], place[64] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/wchan", member->id);
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    bool is_there = read(fd, place, sizeof place - 1) > 0 && strstr(place, "pipe_read");
    close(fd);
    return is_there;
}

int main(int argc, char **argv) {
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_attr_t attributes;
    if (count < 1 || count > MOST_THREADS || pipe(gate) || pthread_attr_init(&attributes) ||
        pthread_attr_setstacksize(&attributes, MAX(STACK_SIZE, PTHREAD_STACK_MIN)) ||
        pthread_attr_setguardsize(&attributes, 0))
        return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        if (pthread_create(&members[i].thread, &attributes, sleep_at_gate, &members[i]))
            return EXIT_FAILURE;
    for (long i = 0; i < count; i++)
        while (!is_at_gate(&members[i]))
            usleep(1000);
    close(gate[1]);
    for (long i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    return EXIT_SUCCESS;
}
