/* known_values COUNT KEYS SEED FILE: passes COUNT pairs of a key and a value to lseek, as its whence and
 * offset, from two processes, and lists the pairs in FILE. Key 0 gets half of the values, which have every
 * magnitude and both signs. The values of the other keys are like latencies, and differ in scale. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NO_DESCRIPTOR = -7 /* marks the calls */
};

static int64_t random_word(void) {
    return (int64_t)((uint64_t)mrand48() << 32 | (uint32_t)mrand48());
}

int main(int argc, char *argv[]) {
    if (argc != 5)
        return EXIT_FAILURE;
    long count = strtol(argv[1], NULL, 10), keys = strtol(argv[2], NULL, 10);
    srand48(strtol(argv[3], NULL, 10));
    pid_t child = fork();
    FILE *list = child > 0 ? fopen(argv[4], "w") : NULL;
    for (long i = 0; i < count; i++) {
        long key = lrand48() % 2 ? 1 + lrand48() % (keys - 1) : 0;
        int64_t bits = random_word();
        int64_t value = key ? (int64_t)((double)(key * 50) / (drand48() + 0.0001)) : bits >> lrand48() % 64;
        if (list)
            fprintf(list, "%ld %" PRId64 "\n", key, value);
        if (i % 2 == !child)
            syscall(SYS_lseek, NO_DESCRIPTOR, value, key);
    }
    return child && (!list || fclose(list) != 0 || wait(NULL) < 0);
}
