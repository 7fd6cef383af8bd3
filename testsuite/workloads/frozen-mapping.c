/* Maps the file that its argument names, prints a line, and waits for a byte of input, before which the test
 * freezes the file system. One thread then hangs in a write to the mapping. The main thread unmaps it, and so
 * hangs too, with the lock of the address space taken or asked for. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static _Atomic int writer_id;

static void *write_page(void *page) {
    writer_id = gettid();
    *(volatile char *)page = 1;
    return NULL;
}

static int is_blocked(int thread) {
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/self/task/%d/status", thread);
    int fd = open(text, O_RDONLY);
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    return size > 0 && strstr(text, "State:\tD");
}

static void leave(int signal) {
    (void)signal;
    _exit(0);
}

int main(int argc, char *argv[]) {
    char byte;
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[argc - 1], O_RDWR), 0);
    signal(SIGSEGV, leave); /* the write may be tried again once the page has gone */
    if (page == MAP_FAILED || page[0] || is_blocked(gettid()) || write(STDOUT_FILENO, "\n", 1) != 1 ||
        read(STDIN_FILENO, &byte, sizeof byte) != 1)
        return 1;
    pthread_t writer;
    pthread_create(&writer, NULL, write_page, page);
    while (!writer_id || !is_blocked(writer_id))
        usleep(1000);
    return munmap(page, 1);
}
