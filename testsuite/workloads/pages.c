/* Uses memory in known amounts, from the address 0x500000000 on. Each step runs under a name of its own.
 *
 *   pages anonymous   "fresh" writes 300 new pages; "zeroes" reads 40 and writes 7 of those; "copier" writes
 * 20 that a child shares; "freer" unmaps them all; "heap" grows the heap by 5 pages pages file PATH "writer"
 * writes and syncs 200 pages; "dropper" evicts them; "major" faults 50 back in pages nodes       "bound"
 * writes 30 pages on node 0 and 70 on node 1; prints the node of its CPU
 *
 * cflags: -static
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define REGION ((char *)0x500000000)

static void step(const char *name) {
    prctl(PR_SET_NAME, name);
}

static void map_region(long pages, int flags, int fd) {
    if (mmap(REGION, pages * PAGE, PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd, 0) == MAP_FAILED)
        err(1, "mmap");
}

static void write_pages(long first, long count) {
    for (long page = first; page < first + count; page++)
        ((volatile char *)REGION)[page * PAGE + 8] = 1;
}

static void read_pages(long first, long count) {
    for (long page = first; page < first + count; page++)
        (void)((volatile char *)REGION)[page * PAGE + 8];
}

static void copy_on_write(long count) {
    int ends[2];
    char byte;
    if (pipe(ends) != 0)
        err(1, "pipe");
    if (fork() == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], &byte, 1));
    }
    step("copier");
    write_pages(0, count);
    step("pages");
    close(ends[1]);
    wait(NULL);
}

static void use_anonymous_memory(void) {
    map_region(340, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    step("fresh");
    write_pages(0, 300);
    step("zeroes");
    read_pages(300, 40);
    write_pages(300, 7);
    step("pages");
    copy_on_write(20);
    /* This makes the CPU let go of the newest pages, which would otherwise be freed later. */
    mlock(&errno, 1);
    step("freer");
    munmap(REGION, 340 * PAGE);
    step("heap");
    char *end = sbrk(5 * PAGE);
    step("pages");
    printf("heap grew from %#lx\n", ((long)end + PAGE - 1) & -PAGE);
}

static void use_file(const char *path) {
    static char block[PAGE];
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    step("writer");
    for (int i = 0; i < 200; i++)
        if (write(fd, block, PAGE) != PAGE)
            err(1, "%s", path);
    step("pages");
    syncfs(fd);
    step("dropper");
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    step("pages");
    map_region(200, MAP_SHARED, fd);
    madvise(REGION, 200 * PAGE, MADV_RANDOM);
    step("major");
    read_pages(0, 50);
    step("pages");
}

static void bind_pages(long first, long count, int node) {
    unsigned long nodes = 1UL << node;
    if (syscall(SYS_mbind, REGION + first * PAGE, count * PAGE, MPOL_BIND, &nodes, 64L, 0L) != 0)
        err(1, "mbind");
}

static void use_nodes(void) {
    map_region(100, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    bind_pages(0, 30, 0);
    bind_pages(30, 70, 1);
    step("bound");
    write_pages(0, 100);
    step("pages");
    unsigned node;
    syscall(SYS_getcpu, NULL, &node, NULL); /* the vDSO knows nothing of emulated nodes */
    printf("on node %u\n", node);
}

int main(int argc, char **argv) {
    /* The kernel holds new pages in lists for each CPU, and the steps must cause no faults but their own. */
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    mlockall(MCL_CURRENT);

    if (argc == 2 && strcmp(argv[1], "anonymous") == 0)
        use_anonymous_memory();
    else if (argc == 3 && strcmp(argv[1], "file") == 0)
        use_file(argv[2]);
    else if (argc == 2 && strcmp(argv[1], "nodes") == 0)
        use_nodes();
    else
        errx(2, "usage: pages anonymous | file PATH | nodes");
    return 0;
}
