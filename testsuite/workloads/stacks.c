/* Calls with known stacks, in optimised code without frame pointers or DWARF. Each getppid() marks one.
 *
 *   stacks sort MS         spends three times as long in heavy() as in light(), both under qsort
 *   stacks clock MS        reads the clock, which is in the vDSO
 *   stacks nap COUNT [MS]  sleeps that often, for 100 ms by default, and prints how many microseconds that
 *                          took, in all and off the CPU
 *   stacks deep DEPTH      marks a stack with that many frames of descend()
 *   stacks signal          marks one in a signal handler, in a frame that realigns the stack, and under qsort
 *   stacks load LIBRARY    loads a library and at once calls its plugin(), with a function that marks
 *   stacks wait FIFO       marks one under qsort for each byte that it reads
 *   stacks                 marks one under calls that never return
 *
 * For sort and clock, MS is milliseconds of CPU time, from the start of main(). It is counted in the kernel's
 * ticks, because a stalled guest misses those just as it misses samples, while its other clocks go on.
 *
 * cflags: -O2 -g0 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf
 */
#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noipa))

static volatile long sink;

FRAME void spin(long steps) {
    for (long i = 0; i < steps; i++)
        sink = i;
}

FRAME int heavy(const void *left, const void *right) {
    spin(30000);
    return left < right;
}

FRAME int light(const void *left, const void *right) {
    spin(10000);
    return left < right;
}

FRAME void mark(void) {
    sink = getppid();
}

FRAME int marking(const void *left, const void *right) {
    mark();
    return left < right;
}

FRAME void sort_with(int (*compare)(const void *, const void *)) {
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare);
}

FRAME long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

FRAME long ticked_ms(void) {
    const clockid_t own_ticks = -8; /* the kernel's CPUCLOCK_PROF of the calling process */
    struct timespec used;
    syscall(SYS_clock_gettime, own_ticks, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

FRAME void nap(long ms) {
    usleep(ms * 1000);
}

FRAME void descend(long depth) {
    if (depth > 1)
        descend(depth - 1);
    else
        mark();
}

FRAME void realigned(int size) {
    _Alignas(64) volatile unsigned char aligned[64];
    volatile unsigned char *variable = alloca(size);
    *aligned = *variable = 0;
    sort_with(marking);
    sink = *aligned;
}

FRAME void on_signal(int number) {
    realigned(number);
}

/* Its call is its last instruction, so the return address lies outside it. */
FRAME _Noreturn void finish(void) {
    mark();
    exit(0);
}

FRAME _Noreturn void give_up(void) {
    finish();
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long end = ticked_ms() + count;
    if (!strcmp(mode, "sort")) {
        for (long i = 0; i % 16 || ticked_ms() < end; i++) {
            sort_with(heavy);
            sort_with(light);
        }
    } else if (!strcmp(mode, "clock")) {
        for (long i = 0; i % 1024 || ticked_ms() < end; i++)
            microseconds();
    } else if (!strcmp(mode, "nap")) {
        long start = microseconds(), on_cpu = -clock();
        while (count--)
            nap(argc > 3 ? strtol(argv[3], NULL, 10) : 100);
        on_cpu += clock();
        long all = microseconds() - start;
        printf("%ld %ld\n", all, all - on_cpu);
    } else if (!strcmp(mode, "deep")) {
        descend(count);
    } else if (!strcmp(mode, "signal")) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
        raise(SIGUSR1);
    } else if (!strcmp(mode, "load")) {
        void (*plugin)(void (*)(void)) = dlsym(dlopen(argv[2], RTLD_NOW), "plugin");
        plugin(mark);
    } else if (!strcmp(mode, "wait")) {
        for (FILE *fifo = fopen(argv[2], "r"); fifo && fgetc(fifo) != EOF;)
            sort_with(marking);
    } else {
        give_up();
    }
    return 0;
}
