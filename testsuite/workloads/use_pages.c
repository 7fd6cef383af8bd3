/* use_pages DEVICE FILE: reads and dirties a page of a block device, and moves it to the other NUMA node.
 * Then copies 100 bytes of the device to the file.
 *
 * cflags: -static
 */
#include <err.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

enum {
    PAGE = 4096,
    OFFSET = 5 * PAGE,
};

int main(int argc, char **argv) {
    char byte;
    CHECK(argc == 3);
    int device = open(argv[1], O_RDWR), file = open(argv[2], O_WRONLY);
    CHECK(posix_fadvise(device, 0, 0, POSIX_FADV_RANDOM) == 0 && pread(device, &byte, 1, OFFSET) == 1);
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, device, OFFSET);
    CHECK(page != MAP_FAILED);
    *(volatile char *)page = byte;
    CHECK(msync(page, PAGE, MS_SYNC) == 0);

    int node;
    CHECK(syscall(SYS_move_pages, 0, 1, &page, NULL, &node, 0) == 0);
    int other = !node;
    CHECK(syscall(SYS_move_pages, 0, 1, &page, &other, &node, MPOL_MF_MOVE) == 0 && node == other);
    CHECK(sendfile(file, device, &(off_t){OFFSET}, 100) == 100);
    return 0;
}
