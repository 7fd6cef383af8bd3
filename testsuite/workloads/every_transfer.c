/* Moves bytes by every system call that can, in files that it makes here, and then prints how many it has
 * read and how many written, its own report included.
 *
 * It is static so that no dynamic loader adds reads of its own.
 * cflags: -static -D_GNU_SOURCE
 */
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PIECE = 1000,
    REPORT_LENGTH = 20,
};

static char buffer[2 * PIECE];
static struct iovec pieces[] = {{buffer, PIECE}, {buffer + PIECE, 7}};
static long bytes_read, bytes_written;

static long checked(long result, int line) {
    if (result <= 0)
        err(1, "line %d", line);
    return result;
}

#define READ(call) (bytes_read += checked(call, __LINE__))
#define WRITTEN(call) (bytes_written += checked(call, __LINE__))
#define COPIED(call) count_copy(checked(call, __LINE__))

static void count_copy(long bytes) {
    bytes_read += bytes;
    bytes_written += bytes;
}

static void use_file(int file) {
    WRITTEN(write(file, buffer, 11));
    WRITTEN(writev(file, pieces, 2));
    WRITTEN(pwrite(file, buffer, 13, 0));
    WRITTEN(pwritev(file, pieces, 2, 500));
    WRITTEN(pwritev2(file, pieces, 2, 2000, 0));
    lseek(file, 0, SEEK_SET);
    READ(read(file, buffer, 17));
    READ(readv(file, pieces, 2));
    READ(pread(file, buffer, 19, 0));
    READ(preadv(file, pieces, 2, 2900)); /* which is cut short */
    READ(preadv2(file, pieces, 2, 0, 0));
}

static void use_copies(int file) {
    int copy = open("copy", O_RDWR | O_CREAT | O_TRUNC, 0600), first[2], second[2];
    checked(pipe(first) == 0 && pipe(second) == 0, __LINE__);
    COPIED(sendfile(copy, file, &(off_t){0}, 2300));
    COPIED(copy_file_range(file, &(off_t){0}, copy, NULL, 290, 0));
    COPIED(splice(file, &(off_t){0}, first[1], NULL, 310, 0));
    WRITTEN(tee(first[0], second[1], 310, 0));
    COPIED(splice(first[0], NULL, copy, NULL, 310, 0));
    WRITTEN(vmsplice(first[1], pieces, 2, 0));
    READ(vmsplice(second[0], pieces, 1, 0));
}

static void use_sockets(void) {
    int ends[2];
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = pieces, .msg_iovlen = 2}},
                                 {.msg_hdr = {.msg_iov = pieces + 1, .msg_iovlen = 1}}};
    checked(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0, __LINE__);
    WRITTEN(send(ends[0], buffer, 37, 0));
    checked(recv(ends[1], buffer, PIECE, MSG_PEEK), __LINE__);
    READ(recv(ends[1], buffer, PIECE, 0));
    WRITTEN(sendmsg(ends[0], &messages[0].msg_hdr, 0));
    checked(recvmsg(ends[1], &messages[0].msg_hdr, MSG_PEEK), __LINE__);
    READ(recvmsg(ends[1], &messages[0].msg_hdr, 0));
    checked(sendmmsg(ends[0], messages, 2, 0) == 2, __LINE__);
    WRITTEN(messages[0].msg_len + messages[1].msg_len);
    checked(recvmmsg(ends[1], messages, 2, 0, NULL) == 2, __LINE__);
    READ(messages[0].msg_len + messages[1].msg_len);
}

static void use_aio(int file) {
    aio_context_t context = 0;
    struct iocb reading = {
        .aio_lio_opcode = IOCB_CMD_PREAD, .aio_buf = (unsigned long)buffer, .aio_nbytes = 41};
    struct iocb writing = {
        .aio_lio_opcode = IOCB_CMD_PWRITEV, .aio_buf = (unsigned long)pieces, .aio_nbytes = 2};
    struct iocb *requests[] = {&reading, &writing};
    struct io_event events[2];
    reading.aio_fildes = writing.aio_fildes = file;
    checked(syscall(SYS_io_setup, 2, &context) == 0 && syscall(SYS_io_submit, context, 2, requests) == 2 &&
                syscall(SYS_io_getevents, context, 2, 2, events, NULL) == 2,
            __LINE__);
    int first_is_write = events[0].obj == (unsigned long)&writing;
    READ(events[first_is_write].res);
    WRITTEN(events[!first_is_write].res);
}

int main(void) {
    int file = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
    use_file(file);
    use_copies(file);
    use_sockets();
    use_aio(file);
    return dprintf(STDOUT_FILENO, "%9ld %9ld\n", bytes_read, bytes_written + REPORT_LENGTH) != REPORT_LENGTH;
}
