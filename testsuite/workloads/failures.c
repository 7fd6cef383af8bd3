/* Fails to open 7 files and to close a descriptor 3 times; then opens /dev/null twice, the second time by a
 * path whose page is not resident. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A new mapping of a file has no page until something touches it. */
static const char *untouched_path(void) {
    static const char path[] = "/dev/../dev/null";
    int fd = memfd_create("path", 0);
    if (write(fd, path, sizeof path) < 0)
        _exit(1);
    return mmap(NULL, sizeof path, PROT_READ, MAP_PRIVATE, fd, 0);
}

int main(void) {
    char path[16];
    for (int i = 0; i < 7; i++) {
        snprintf(path, sizeof path, "missing/%d", i);
        open(path, O_RDONLY);
    }
    for (int i = 0; i < 3; i++)
        close(77);
    open("/dev/null", O_RDONLY);
    return open(untouched_path(), O_WRONLY) < 0;
}
