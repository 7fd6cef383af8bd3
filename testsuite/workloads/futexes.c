/* Uses four futexes from the address 0x500000000 on. At the first, 3 waits of 10 ms time out and one finds
 * another value. At the second, 4 threads wait until one call wakes them all. At the third, which is shared,
 * a futex_waitv times out.
 * The fourth is for the calls of Linux 6.7, of which the wait finds another value, and for a waking with a
 * flag of Linux 7.3.
 *
 * cflags: -static
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WORDS ((int *)0x500000000)

enum {
    THREADS = 4,
    CALL_FUTEX_WAKE = 454,
    CALL_FUTEX_WAIT = 455,
    ROBUST_UNLOCK = 512,
};

static void *await_waking(void *unused) {
    syscall(SYS_futex, &WORDS[1], FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
    return unused;
}

/* Moving the waiters of a futex to the same futex counts them. */
static long count_waiters(int *word) {
    return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, (long)THREADS, word, 0);
}

int main(void) {
    if (mmap(WORDS, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        return 1;
    struct timespec limit = {.tv_nsec = 10000000};
    for (int i = 0; i < 3; i++)
        syscall(SYS_futex, &WORDS[0], FUTEX_WAIT_PRIVATE, 0, &limit);
    syscall(SYS_futex, &WORDS[0], FUTEX_WAIT_PRIVATE, 1, &limit);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, await_waking, NULL);
    while (count_waiters(&WORDS[1]) < THREADS)
        usleep(1000);
    syscall(SYS_futex, &WORDS[1], FUTEX_WAKE_PRIVATE, 100);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    struct futex_waitv waiter = {.uaddr = (unsigned long)&WORDS[2], .flags = FUTEX_32};
    syscall(SYS_futex_waitv, &waiter, 1, 0, &(struct timespec){0}, CLOCK_MONOTONIC);

    syscall(CALL_FUTEX_WAIT, &WORDS[3], 1L, 1L, FUTEX_32 | FUTEX_PRIVATE_FLAG, NULL, 0);
    syscall(CALL_FUTEX_WAKE, &WORDS[3], 1L, 1, FUTEX_32 | FUTEX_PRIVATE_FLAG);
    void *pending = NULL;
    syscall(SYS_futex, &WORDS[3], FUTEX_WAKE | ROBUST_UNLOCK, 1, NULL, &pending);
    return 0;
}
