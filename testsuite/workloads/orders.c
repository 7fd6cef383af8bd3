/* Makes known calls with known values, for probes in programs. Tests also build it with other flags.
 * With an argument, it makes them for each line of its input. */
#define _SDT_HAS_SEMAPHORES 1
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEMAPHORE __attribute__((section(".probes"), used)) volatile unsigned short
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

SEMAPHORE shop_sold__out_semaphore, shop_sizes_semaphore;

struct order {
    int id;
    unsigned urgent : 1, lane : 5;
    signed change : 4;
    const char *item;
};

struct span {
    long start;
    short length, step;
};

int orders_seen = 40;
static long table[4] = {11, 22, 33, 44};
__thread int own_count = 6;

long note(long value);
long price(const struct order *order, int discount);
struct span stretch(double factor, struct span span, int more);
long many(int a, int b, int c, int d, int e, int f, int g, long h);
long forget(long early, long late);
long shift(long count);
int descend(int depth);

OPAQUE long note(long value) {
    __asm__ volatile("" : "+r"(value));
    return value;
}

static inline __attribute__((always_inline)) long twice(long half) {
    return note(half * 2);
}

OPAQUE long price(const struct order *order, int discount) {
    long total = twice(order->id) + twice(discount);
    if (total < 0)
        goto refuse;
    orders_seen++; /* line: priced */
    return total;
refuse:
    return note(-1) + total;
}

OPAQUE struct span stretch(double factor, struct span span, int more) {
    return (struct span){note(span.start + (long)factor), (short)(span.length + more), span.step};
}

OPAQUE long many(int a, int b, int c, int d, int e, int f, int g, long h) {
    return note(a + b + c + d + e + f + g + h);
}

/* Once optimized, it holds `early` nowhere after its first call. */
OPAQUE long forget(long early, long late) {
    long sum = note(early);
    for (long i = 0; i < late; i++)
        sum += note(i); /* line: forgot */
    return sum;
}

/* Once optimized, its first three lines start at one instruction. */
OPAQUE long shift(long count) {
    count += 5;
    count *= 2; /* line: shifted */
    return note(count) + 1;
}

OPAQUE int descend(int depth) {
    return depth ? (int)note(descend(depth - 1)) + 1 : 0;
}

static void *work(void *unused) {
    char item[] = "bolts";
    price(&(struct order){3, 1, 19, -2, item}, 4);
    price(&(struct order){-9, 0, 7, 5, item}, 1);
    stretch(2.0, (struct span){100, -5, 3}, 7);
    many(1, 2, 3, 4, 5, 6, -7, 1L << 40);
    forget(77, 2);
    shift(1);
    own_count++;
    table[1] += note(1);
    if (shop_sold__out_semaphore)
        DTRACE_PROBE1(shop, sold__out, (const char *)item);
    DTRACE_PROBE5(shop, sizes, (signed char)note(-2), (unsigned short)note(-1), -7, table[1], table[note(2)]);
    return unused;
}

int main(int count, char **arguments) {
    (void)arguments;
    for (int letter; count > 1 && (letter = getchar()) != EOF;)
        if (letter == '\n')
            work(NULL);
    if (count > 1)
        return 0;

    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    /* The join returns before the thread's exit is over. The directory has two links, and one for each
     * thread. */
    for (struct stat threads; stat("/proc/self/task", &threads) == 0 && threads.st_nlink > 3;)
        usleep(1000);
    descend(70);
    if (fork() == 0)
        _exit(note(getppid()) < 0 || execl("/bin/true", "true", NULL));
    wait(NULL);
    return 0;
}
