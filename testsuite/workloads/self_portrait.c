/* Gives itself known ids, files and memory, writes what it knows of itself to the file `portrait`, and then
 * calls getsid(address of `data`), for a script to find out the same. Run as root. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <uchar.h>
#include <unistd.h>

static struct {
    int64_t number;
    char text[24];
    char16_t utf16[8];
    char32_t utf32[8];
} data;

static FILE *portrait;

static void *pose(void *unused) {
    prctl(PR_SET_NAME, "sitter");
    if (setpriority(PRIO_PROCESS, gettid(), 7) || setresgid(11, 12, 0) || setresuid(13, 14, 0))
        err(1, "cannot change ids");
    fprintf(portrait, "ids %d %d %d %d %d\n", getpid(), gettid(), getppid(), getpgrp(), getsid(0));
    fflush(portrait);
    syscall(SYS_getsid, &data, 2L, -3L, 4L, 5L, 6L);
    return unused;
}

int main(void) {
    data = (typeof(data)){-0x0102030405060708, "tab\t\"quoted\"", u"żó\U0001F422", U"żó\U0001F422"};
    portrait = fopen("portrait", "w");
    int ends[2];
    mkdir("directory", 0777);
    int file = open("directory/file", O_CREAT | O_WRONLY, 0666);
    if (!portrait || file < 0 || dup2(file, 100) < 0 || pipe(ends) || dup2(ends[0], 101) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){321, 654}))
        err(1, "cannot set up");

    struct stat status;
    fstat(101, &status);
    char *directory = getcwd(NULL, 0), *program = realpath("/proc/self/exe", NULL);
    fprintf(portrait, "paths %s %s/directory/file %s pipe:[%lu]\n", directory, directory, program,
            status.st_ino);
    free(directory);
    free(program);

    int open_count = 0;
    for (int fd = 0; fd < 321; fd++)
        open_count += fcntl(fd, F_GETFD) >= 0;
    fprintf(portrait, "open %d\n", open_count);

    pthread_t thread;
    return pthread_create(&thread, NULL, pose, NULL) || pthread_join(thread, NULL);
}
