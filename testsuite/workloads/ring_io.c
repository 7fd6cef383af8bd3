/* ring_io fixed|direct|buffered PATH COUNT BYTES: writes COUNT pieces through io_uring, and reads them back.
 * ring_io socket 127.0.0.1 COUNT BYTES: sends them to itself over TCP instead.
 *
 * The pieces follow each other from offset 0 on, and up to eight are under way at once. A fixed piece lies
 * in the middle of a registered buffer, whose vectors its bio borrows.
 * cflags: -static
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

enum {
    DEPTH = 8,
    PAGE = 4096,
};

static _Alignas(PAGE) char buffer[1 << 20];
static struct io_uring_params layout;
static int ring;
static char *queues;
static struct io_uring_sqe *entries;
static unsigned submitted, completed, piece_bytes;

static void *map_ring(size_t size, off_t part) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static void open_ring(void) {
    CHECK((ring = (int)syscall(SYS_io_uring_setup, DEPTH, &layout)) >= 0);
    queues = map_ring(layout.sq_off.array + DEPTH * sizeof(unsigned), IORING_OFF_SQ_RING);
    entries = map_ring(DEPTH * sizeof *entries, IORING_OFF_SQES);
    for (unsigned i = 0; i < DEPTH; i++)
        ((unsigned *)(queues + layout.sq_off.array))[i] = i;
    struct iovec whole = {buffer, sizeof buffer};
    CHECK(syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &whole, 1) == 0);
}

static void finish_all(void) {
    unsigned count = submitted - completed;
    *(unsigned *)(queues + layout.sq_off.tail) = submitted;
    CHECK(syscall(SYS_io_uring_enter, ring, count, 0, 0, NULL, 0) == count);
    while (*(volatile unsigned *)(queues + layout.cq_off.tail) != submitted)
        syscall(SYS_io_uring_enter, ring, 0, count, IORING_ENTER_GETEVENTS, NULL, 0);
    const struct io_uring_cqe *results = (void *)(queues + layout.cq_off.cqes);
    for (; completed != submitted; completed++)
        CHECK(results[completed % layout.cq_entries].res == (int)piece_bytes);
    *(unsigned *)(queues + layout.cq_off.head) = completed;
}

static void submit(struct io_uring_sqe entry) {
    entry.addr = (unsigned long)buffer + 3UL * PAGE;
    entry.len = piece_bytes;
    entries[submitted++ % DEPTH] = entry;
    if (submitted - completed == DEPTH)
        finish_all();
}

static void transfer(int fd, int opcode, unsigned long count) {
    for (unsigned long i = 0; i < count; i++)
        submit((struct io_uring_sqe){.opcode = opcode, .fd = fd, .off = i * piece_bytes});
    finish_all();
}

static void converse(const char *host, unsigned long count) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(host)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(client, (void *)&address, sizeof address) == 0);
    int server = accept(listener, NULL, NULL);
    for (unsigned long i = 0; i < count; i++) {
        submit((struct io_uring_sqe){.opcode = IORING_OP_SEND, .fd = client, .msg_flags = MSG_WAITALL});
        submit((struct io_uring_sqe){.opcode = IORING_OP_RECV, .fd = server, .msg_flags = MSG_WAITALL});
        finish_all();
    }
    /* A reset leaves nothing to be sent later. */
    CHECK(connect(client, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr)) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 5);
    unsigned long count = strtoul(argv[3], NULL, 0);
    piece_bytes = strtoul(argv[4], NULL, 0);
    open_ring();
    if (strcmp(argv[1], "socket") == 0) {
        converse(argv[2], count);
        return 0;
    }
    int is_fixed = strcmp(argv[1], "fixed") == 0;
    int fd = open(argv[2], O_RDWR | (strcmp(argv[1], "buffered") == 0 ? 0 : O_DIRECT));
    CHECK(fd >= 0);
    transfer(fd, is_fixed ? IORING_OP_WRITE_FIXED : IORING_OP_WRITE, count);
    CHECK(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER) == 0);
    CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    transfer(fd, is_fixed ? IORING_OP_READ_FIXED : IORING_OP_READ, count);
    return 0;
}
