/* use_file PATH: makes a file of three pages, and applies each kind of file operation to it once.
 *
 * cflags: -static
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

static char buffer[12288];

int main(int argc, char **argv) {
    int ends[2];
    memset(buffer, 0, sizeof buffer); /* A write from a page that is not mapped starts over. */
    CHECK(argc == 2 && pipe(ends) == 0);
    int fd = open(argv[1], O_RDWR | O_CREAT, 0640);
    struct iovec parts[] = {{buffer, 4096}, {buffer, 4096}};
    CHECK(write(fd, buffer, 4096) == 4096 && writev(fd, parts, 2) == 8192 && fsync(fd) == 0);
    CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    CHECK(lseek(fd, -12288, SEEK_CUR) == 0 && readv(fd, parts, 2) == 8192);
    CHECK(sendfile(ends[1], fd, NULL, 100) == 100);
    CHECK(mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 10, .l_len = 20}) == 0);
    CHECK(fcntl(fd, F_SETFL, O_NONBLOCK) == 0);
    return close(fd) != 0;
}
