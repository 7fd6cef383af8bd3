/* mixed_load DIRECTORY: uses files, memory, processes, threads, signals, timers, pipes, sockets and a
 * terminal. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

static char buffer[8192];

#define MUST(call) must((long)(call), #call)

static long must(long result, const char *call) {
    if (result == -1)
        err(1, "%s", call);
    return result;
}

static void use_files(void) {
    MUST(mkdir("folder", 0700));
    int fd = MUST(open("folder/file", O_CREAT | O_RDWR, 0600));
    MUST(write(fd, buffer, sizeof buffer));
    MUST(fsync(fd));
    MUST(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
    char *mapped = mmap(NULL, sizeof buffer, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    MUST(mapped);
    mapped[0]++;
    MUST(mprotect(mapped, sizeof buffer / 2, PROT_READ));
    MUST(munmap(mapped, sizeof buffer));
    MUST(pread(fd, buffer, sizeof buffer, 0));
    MUST(fstatfs(fd, &(struct statfs){0}));
    close(fd);
    MUST(rename("folder/file", "folder/other"));
    DIR *folder = opendir("folder");
    while (readdir(folder))
        continue;
    closedir(folder);
    MUST(unlink("folder/other"));
    MUST(rmdir("folder"));
    fd = MUST(open("/proc/self/status", O_RDONLY));
    MUST(read(fd, buffer, sizeof buffer));
    close(fd);
}

static void pass(int from, int to) {
    struct epoll_event event = {.events = EPOLLIN};
    int watcher = MUST(epoll_create1(0));
    MUST(epoll_ctl(watcher, EPOLL_CTL_ADD, to, &event));
    MUST(write(from, "line\n", 5));
    MUST(epoll_wait(watcher, &event, 1, -1));
    MUST(poll(&(struct pollfd){to, POLLIN, 0}, 1, -1));
    MUST(read(to, buffer, sizeof buffer));
    close(watcher);
    close(from);
    close(to);
}

static void use_network(int type) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int server = MUST(socket(AF_INET, type, 0)), client = MUST(socket(AF_INET, type, 0));
    MUST(bind(server, (struct sockaddr *)&address, size));
    MUST(getsockname(server, (struct sockaddr *)&address, &size));
    if (type == SOCK_STREAM)
        MUST(listen(server, 1));
    MUST(connect(client, (struct sockaddr *)&address, size));
    pass(client, MUST(type == SOCK_STREAM ? accept(server, NULL, NULL) : dup(server)));
    close(server);
}

static void use_channels(void) {
    int ends[2];
    MUST(pipe(ends));
    pass(ends[1], ends[0]);
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pass(ends[0], ends[1]);
    use_network(SOCK_STREAM);
    use_network(SOCK_DGRAM);
    int terminal = MUST(posix_openpt(O_RDWR | O_NOCTTY));
    MUST(unlockpt(terminal));
    pass(terminal, MUST(open(ptsname(terminal), O_RDWR | O_NOCTTY)));
}

static void ignore(int number) {
    (void)number;
}

static void *nap(void *unused) {
    usleep(1000);
    return unused;
}

static void use_tasks(void) {
    pthread_t thread;
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, nap, NULL);
    pthread_join(thread, NULL);
    if (MUST(fork()) == 0)
        MUST(execl("/proc/self/exe", "mixed_load", NULL));
    MUST(wait(NULL));
}

int main(int argc, char **argv) {
    if (argc < 2)
        return 0;
    MUST(chdir(argv[1]));
    use_files();
    use_channels();
    use_tasks();
    return 0;
}
