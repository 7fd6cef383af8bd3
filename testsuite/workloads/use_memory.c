/* Uses the heap, kernel objects, swap and the page cache in known amounts.
 *
 *   use_memory heap        each function leak_* leaves blocks behind, and tidy() and a child leave none
 *   use_memory send        sends 500 messages of 1500 bytes to the queue 0x7a95, and takes 100 back
 *   use_memory receive     takes another 100
 *   use_memory swap        writes 300 pages, has them swapped out, and reads them
 *   use_memory cache FILE  reads a new file of 200 pages in several ways, each under a name of its own
 *
 * cflags: -fno-builtin
 */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))
#define STEP __attribute__((noinline)) static void

/* The compiler can neither drop a block that is stored here, nor unroll a loop up to this bound. */
static void *volatile kept;
static volatile int ten = 10;
static volatile size_t too_much = SIZE_MAX / 2;

STEP leak_malloc(void) {
    for (int i = 0; i < 10 * ten; i++) {
        kept = malloc(1000);
        if (i % 4 == 0)
            free(kept);
    }
}

STEP leak_calloc(void) {
    for (int i = 0; i < ten; i++)
        kept = calloc(7, 300);
}

STEP leak_realloc(void) {
    kept = NULL;
    for (int i = 1; i <= ten; i++)
        kept = realloc(kept, (size_t)i * 50000);
}

STEP leak_aligned_alloc(void) {
    kept = aligned_alloc(64, 640);
}

STEP leak_memalign(void) {
    kept = memalign(128, 384);
}

STEP leak_posix_memalign(void) {
    void *block;
    CHECK(posix_memalign(&block, 256, 768) == 0);
    kept = block;
}

static void *tidy_block;

STEP tidy(void) {
    kept = malloc(too_much);
    CHECK(posix_memalign(&tidy_block, 256, 100) == 0);
    CHECK(posix_memalign(&tidy_block, 3, 100) != 0);
    free(tidy_block);
    kept = calloc(1, 10);
    kept = realloc(kept, 200000);
    free(kept);
}

static void use_heap(void) {
    leak_malloc();
    leak_calloc();
    leak_realloc();
    leak_aligned_alloc();
    leak_memalign();
    leak_posix_memalign();
    void *inherited = kept;
    tidy();
    if (fork() == 0) {
        free(inherited);
        leak_calloc();
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}

static void use_queue(bool sends) {
    struct {
        long type;
        char text[1500];
    } message = {.type = 1};
    struct msqid_ds settings;
    int queue = msgget(0x7a95, IPC_CREAT | 0600);
    CHECK(msgctl(queue, IPC_STAT, &settings) == 0);
    settings.msg_qbytes = 1 << 22;
    CHECK(msgctl(queue, IPC_SET, &settings) == 0);
    for (int i = 0; sends && i < 500; i++)
        CHECK(msgsnd(queue, &message, sizeof message.text, IPC_NOWAIT) == 0);
    for (int i = 0; i < 100; i++)
        CHECK(msgrcv(queue, &message, sizeof message.text, 0, IPC_NOWAIT) > 0);
}

static void use_swap(void) {
    /* The kernel would not swap out a page that is still in another CPU's list of new pages. */
    cpu_set_t cpus = {0};
    CPU_SET(0, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    size_t size = 300 * (size_t)getpagesize();
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    memset(pages, 1, size);
    CHECK(madvise(pages, size, MADV_PAGEOUT) == 0);
    CHECK(!memchr(pages, 0, size));
}

enum {
    PAGE = 4096,
    SIZE = 200 * PAGE,
};

/* The kernel keeps a page that is still in use, as by the end of its writeback, so this may take several
 * tries. */
static void evict(int file, void *mapping) {
    unsigned char is_cached[SIZE / PAGE];
    do
        CHECK(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0 && mincore(mapping, SIZE, is_cached) == 0);
    while (memchr(is_cached, 1, sizeof is_cached));
}

static void use_cache(const char *path) {
    static char text[SIZE];
    int file = open(path, O_RDWR | O_CREAT, 0600), null = open("/dev/null", O_WRONLY);
    CHECK(write(file, text, SIZE) == SIZE && fsync(file) == 0);
    char *mapping = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
    CHECK(mapping != MAP_FAILED && madvise(mapping, SIZE, MADV_RANDOM) == 0);
    evict(file, mapping);
    prctl(PR_SET_NAME, "cold");
    for (off_t at = 0; at < SIZE; at += PAGE)
        CHECK(pread(file, text, PAGE, at) == PAGE);
    prctl(PR_SET_NAME, "warm");
    CHECK(pread(file, text, SIZE, 0) == SIZE && pread(file, text, 2, PAGE - 1) == 2);
    CHECK(pread(file, text, 1, SIZE) == 0);
    prctl(PR_SET_NAME, "half");
    evict(file, mapping);
    for (int i = 0; i < 2; i++)
        CHECK(sendfile(null, file, &(off_t){0}, SIZE) == SIZE);
    evict(file, mapping);
    prctl(PR_SET_NAME, "mapped");
    for (long i = 0; i < 50; i++)
        CHECK(!mapping[i * PAGE]);
    prctl(PR_SET_NAME, "done");
}

int main(int argc, char **argv) {
    CHECK(argc > 1);
    if (strcmp(argv[1], "heap") == 0)
        use_heap();
    else if (strcmp(argv[1], "swap") == 0)
        use_swap();
    else if (argc > 2 && strcmp(argv[1], "cache") == 0)
        use_cache(argv[2]);
    else
        use_queue(strcmp(argv[1], "send") == 0);
    return 0;
}
