/* file_futex FILE: waits three times, in vain, on the futex at byte 4104 of a shared mapping of that file. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT, 0600) : -1;
    if (fd < 0 || ftruncate(fd, 8192))
        return 2;
    char *shared = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        return 2;
    for (int i = 0; i < 3; i++)
        syscall(SYS_futex, shared + 4104, FUTEX_WAIT, 0, &(struct timespec){.tv_nsec = 1000000});
    return 0;
}
