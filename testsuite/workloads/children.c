/* Waits for 4 children in turn, each of which lives for 50 ms after the wait began. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static long current_call(pid_t pid) {
    char text[32];
    snprintf(text, sizeof text, "/proc/%d/syscall", pid);
    int fd = open(text, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text - 1);
    if (length < 0)
        _exit(1);
    close(fd);
    text[length] = 0;
    return strtol(text, NULL, 10);
}

int main(void) {
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            while (current_call(getppid()) != SYS_wait4)
                usleep(1000);
            usleep(50000);
            _exit(0);
        }
        wait(&(int){0});
    }
    return 0;
}
