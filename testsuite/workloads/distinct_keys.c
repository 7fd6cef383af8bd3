/* distinct_keys COUNT: two threads call getpgid with each number from 1 to COUNT. They start together, so
 * they often bring a new number at the same moment. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t starting_line;
static long count;

static void *call(void *unused) {
    pthread_barrier_wait(&starting_line);
    for (long key = 1; key <= count; key++)
        syscall(SYS_getpgid, key);
    return unused;
}

int main(int argc, char **argv) {
    count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t other;
    if (count < 1 || pthread_barrier_init(&starting_line, NULL, 2) ||
        pthread_create(&other, NULL, call, NULL))
        return EXIT_FAILURE;
    call(NULL);
    pthread_join(other, NULL);
    return EXIT_SUCCESS;
}
