/* Makes known calls with known values, for the scripts in bpftrace's language. Its system calls on the
 * descriptor -7 fail, and reach the kernel with their arguments intact.
 * cflags: -fno-omit-frame-pointer -no-pie */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline))

enum {
    NO_DESCRIPTOR = -7,
    BUSY_TICKS = 30
};

struct entry {
    int id;
    short amounts[3];
    unsigned settled : 1, lane : 5;
    char code[8];
    const char *note;
    const struct entry *next;
    unsigned char mac[6];
};

int entries_posted = 40;

long post(const struct entry *entry, int change);
long total(long a, long b, long c, long d, long e, long f);
void announce(const char *const *words);

OPAQUE long post(const struct entry *entry, int change) {
    entries_posted++;
    DTRACE_PROBE3(ledger, posted, entry->id, change, entry->note);
    return entry->id + change;
}

OPAQUE long total(long a, long b, long c, long d, long e, long f) {
    DTRACE_PROBE(ledger, totalled);
    return a + b + c + d + e + f;
}

OPAQUE void announce(const char *const *words) {
    __asm__ volatile("" : : "r"(words) : "memory");
}

/* A stalled guest misses ticks as it misses samples, so the time is counted in ticks. */
static void stay_busy(void) {
    struct timespec last = {0}, now;
    for (int ticks = 0; ticks < BUSY_TICKS; last = now) {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        ticks += now.tv_nsec != last.tv_nsec;
    }
}

int main(void) {
    /* A tracer may be unable to read a page that has not been touched, so all text is on the stack. */
    char rent[] = "rent", fuel[] = "fuel \"92\"", missing[] = "/no/such/ledger", null[] = "/dev/null";
    struct entry second = {2, {-1, 0, 1}, 0, 7, "B-2", fuel, NULL, {0}};
    struct entry first = {1, {10, 20, -30}, 1, 19, "A-1", rent, &second, {0x02, 0xab, 0, 0x1c, 0xfe, 9}};
    long sum = post(&first, 100) + post(&second, -5) + total(1, 2, 3, 4, 5, -6);
    announce((const char *const[]){rent, missing, null, NULL});

    for (long offset = 1; offset <= 1000; offset *= 10)
        syscall(SYS_lseek, NO_DESCRIPTOR, offset, offset > 10 ? SEEK_END : SEEK_CUR);
    syscall(SYS_openat, NO_DESCRIPTOR, missing, O_RDONLY, 0);
    int sink = open(null, O_WRONLY);
    for (size_t size = 1; size <= 4; size++)
        sum += write(sink, rent, size);
    char *page = mmap((void *)0x500000000, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    *page = 1;
    stay_busy();
    return sum != 117;
}
