/* Threads wait for locks that the thread "holder" keeps for 20 ms once they sleep. There are three rounds.
 *
 * held_locks kernel: the holder's write() stalls on a page fault. "seeker" waits for the mutex of the file's
 * position, and "changer" for the rwsem of its inode.
 * held_locks user: a thread for each kind of pthread mutex, and one that waits for a condition variable.
 *
 * cflags: -static -fno-inline
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 3,
    HOLD_US = 20000
};

struct waiter {
    const char *name;
    void (*wait)(struct waiter *);
    long syscall;
    pthread_mutex_t *mutex;
    pthread_t thread;
    atomic_int tid;
};

static pthread_mutex_t plain_mutex, timed_mutex, robust_mutex, inheriting_mutex, condition_mutex;
static pthread_cond_t condition;
static int file;
static char *page;

static void check(bool is_well, const char *what) {
    if (!is_well) {
        perror(what);
        exit(1);
    }
}

static void *run_waiter(void *argument) {
    struct waiter *waiter = argument;
    prctl(PR_SET_NAME, waiter->name);
    waiter->tid = gettid();
    waiter->wait(waiter);
    return NULL;
}

/* The file says "running" unless the thread is blocked. */
static bool is_blocked(const struct waiter *waiter) {
    char text[100];
    snprintf(text, sizeof text, "/proc/self/task/%d/syscall", waiter->tid);
    FILE *stream = fopen(text, "r");
    check(stream && fgets(text, sizeof text, stream), text);
    fclose(stream);
    return strtol(text, NULL, 10) == waiter->syscall;
}

static void start_until_blocked(struct waiter *waiter) {
    waiter->tid = 0;
    check(pthread_create(&waiter->thread, NULL, run_waiter, waiter) == 0, "pthread_create");
    while (!waiter->tid || !is_blocked(waiter))
        usleep(1000);
}

static void write_page(struct waiter *waiter) {
    check(write(file, page, 1) == 1, waiter->name);
}

static void seek(struct waiter *waiter) {
    check(lseek(file, 0, SEEK_SET) == 0, waiter->name);
}

static void change_mode(struct waiter *waiter) {
    check(fchmod(file, 0600) == 0, waiter->name);
}

static void contend_in_kernel(void) {
    size_t size = (size_t)getpagesize();
    page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_range range = {(unsigned long)page, size};
    int faults = (int)syscall(SYS_userfaultfd, 0);
    check(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0, "userfaultfd");
    struct uffdio_register registration = {.range = range, .mode = UFFDIO_REGISTER_MODE_MISSING};
    check(ioctl(faults, UFFDIO_REGISTER, &registration) == 0, "UFFDIO_REGISTER");
    file = open("held", O_WRONLY | O_CREAT, 0600);
    struct waiter threads[] = {{.name = "holder", .wait = write_page, .syscall = SYS_write},
                               {.name = "seeker", .wait = seek, .syscall = SYS_lseek},
                               {.name = "changer", .wait = change_mode, .syscall = SYS_fchmod}};
    start_until_blocked(&threads[0]);
    check(read(faults, &(struct uffd_msg){0}, sizeof(struct uffd_msg)) > 0, "the fault");
    start_until_blocked(&threads[1]);
    start_until_blocked(&threads[2]);
    usleep(HOLD_US);
    check(ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){.range = range}) == 0, "UFFDIO_ZEROPAGE");
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i].thread, NULL);
    close(file);
    close(faults);
}

static void take_mutex(struct waiter *waiter) {
    struct timespec distant = {.tv_sec = time(NULL) + 3600};
    if (waiter->mutex == &timed_mutex)
        pthread_mutex_timedlock(waiter->mutex, &distant);
    else
        pthread_mutex_lock(waiter->mutex);
    check(pthread_mutex_unlock(waiter->mutex) == 0, waiter->name);
}

static void await_condition(struct waiter *waiter) {
    pthread_mutex_lock(waiter->mutex);
    pthread_cond_wait(&condition, waiter->mutex);
    pthread_mutex_unlock(waiter->mutex);
}

static void hold_mutex(const char *name, pthread_mutex_t *mutex) {
    struct waiter waiter = {.name = name, .wait = take_mutex, .syscall = SYS_futex, .mutex = mutex};
    pthread_mutex_lock(mutex);
    start_until_blocked(&waiter);
    usleep(HOLD_US);
    pthread_mutex_unlock(mutex);
    pthread_join(waiter.thread, NULL);
}

static void contend_in_program(void) {
    pthread_mutexattr_t robust, inheriting;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust_mutex, &robust);
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting_mutex, &inheriting);
    prctl(PR_SET_NAME, "holder");
    hold_mutex("plain", &plain_mutex);
    hold_mutex("timed", &timed_mutex);
    hold_mutex("robust", &robust_mutex);
    hold_mutex("inheriting", &inheriting_mutex);
    struct waiter waiter = {
        .name = "condition", .wait = await_condition, .syscall = SYS_futex, .mutex = &condition_mutex};
    start_until_blocked(&waiter);
    pthread_cond_signal(&condition);
    pthread_join(waiter.thread, NULL);
}

int main(int argc, char **argv) {
    for (int i = 0; i < ROUNDS; i++)
        if (argc > 1 && strcmp(argv[1], "kernel") == 0)
            contend_in_kernel();
        else
            contend_in_program();
    return 0;
}
