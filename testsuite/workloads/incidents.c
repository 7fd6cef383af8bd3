/* incidents KIND [DISK] [NAME]: causes one kind of trouble, or a healthy load, until it is killed or its
 * parent ends. It prints "ready" once the trouble has begun. The process is called NAME, or else KIND. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK = 4096,
    MEGABYTE = 1 << 20,
    CONNECTIONS = 100,
    PORT = 7070,
    PAUSE_US = 10000,
};

static const char *disk;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;

static long must(long result) {
    if (result < 0) {
        perror("incidents");
        exit(1);
    }
    return result;
}

static void announce(void) {
    puts("ready");
    fflush(stdout);
}

static char *use_memory(size_t size) {
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(memory == MAP_FAILED ? -1 : 0);
    for (size_t at = 0; at < size; at += BLOCK)
        memory[at] = 1;
    return memory;
}

static void spin(long thread) {
    (void)thread;
    for (volatile unsigned turns = 0;; turns++)
        continue;
}

static void read_disk(long thread) {
    int fd = (int)must(open(disk, O_RDONLY | O_DIRECT));
    for (char *block = use_memory(BLOCK);;)
        must(pread(fd, block, BLOCK, thread * MEGABYTE / 4));
}

static void sync_disk(long thread) {
    int fd = (int)must(open(disk, O_WRONLY));
    for (char *block = use_memory(BLOCK);; must(fsync(fd)))
        must(pwrite(fd, block, BLOCK, thread * MEGABYTE / 4));
}

static void fault_on_disk(long thread) {
    int fd = (int)must(open(disk, O_RDONLY));
    for (off_t at = thread * MEGABYTE / 4;; posix_fadvise(fd, at, BLOCK, POSIX_FADV_DONTNEED)) {
        char *page = mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, fd, at);
        must(madvise(page, BLOCK, MADV_RANDOM));
        (void)*(volatile char *)page;
        munmap(page, BLOCK);
    }
}

static void hold_mutex(long thread) {
    (void)thread;
    for (;; usleep(PAUSE_US)) {
        pthread_mutex_lock(&mutex);
        usleep(PAUSE_US);
        pthread_mutex_unlock(&mutex);
    }
}

/* It stops short of the guest's memory. */
static void leak(long thread) {
    (void)thread;
    static char *volatile lost;
    for (int count = 0; count < 6000; count++, usleep(PAUSE_US)) {
        lost = malloc(MEGABYTE / 4);
        for (int at = 0; at < MEGABYTE / 4; at += BLOCK)
            lost[at] = 1;
    }
}

static void churn_memory(long thread) {
    (void)thread;
    for (;; usleep(PAUSE_US * 5))
        munmap(use_memory(MEGABYTE / 2), MEGABYTE / 2);
}

static void hoard_memory(void) {
    use_memory((size_t)32 * MEGABYTE);
}

static struct sockaddr_in address;
static int listener, clients[CONNECTIONS], servers[CONNECTIONS];

static void listen_with(int backlog) {
    listener = (int)must(socket(AF_INET, SOCK_STREAM, 0));
    must(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    must(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    must(bind(listener, (struct sockaddr *)&address, sizeof address));
    must(listen(listener, backlog));
}

static void open_connections(void) {
    listen_with(CONNECTIONS);
    for (int i = 0; i < CONNECTIONS; i++) {
        clients[i] = (int)must(socket(AF_INET, SOCK_STREAM, 0));
        must(connect(clients[i], (struct sockaddr *)&address, sizeof address));
        servers[i] = (int)must(accept(listener, NULL, NULL));
    }
}

static void send_on_connections(long thread) {
    (void)thread;
    for (int i = 0;; i = (i + 1) % CONNECTIONS, usleep(PAUSE_US / 5)) {
        char bytes[BLOCK];
        send(servers[i], "x", 1, MSG_DONTWAIT);
        recv(clients[i], bytes, sizeof bytes, MSG_DONTWAIT);
    }
}

static void listen_and_never_accept(void) {
    listen_with(1);
}

static void keep_connecting(long thread) {
    (void)thread;
    for (int i = 0;; i = (i + 1) % CONNECTIONS, usleep(PAUSE_US * 2)) {
        if (clients[i])
            close(clients[i]);
        clients[i] = (int)must(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0));
        if (connect(clients[i], (struct sockaddr *)&address, sizeof address) && errno != EINPROGRESS)
            must(-1);
    }
}

/* Asks a web server for a page that it has and one that it lacks, in turn. */
static void browse(long thread) {
    (void)thread;
    for (unsigned count = 0;; count++, usleep(PAUSE_US * 5)) {
        char bytes[BLOCK];
        int fd = (int)must(socket(AF_INET, SOCK_STREAM, 0));
        must(connect(fd, (struct sockaddr *)&address, sizeof address));
        must(dprintf(fd, "GET /%s HTTP/1.0\r\n\r\n", count % 2 ? "absent" : "page"));
        while (must(read(fd, bytes, sizeof bytes)))
            continue;
        close(fd);
    }
}

static void keep_starting(void (*child)(void)) {
    for (;; usleep(PAUSE_US * 5)) {
        if (!must(fork())) {
            prctl(PR_SET_NAME, "worker");
            child();
            _exit(1);
        }
        wait(NULL);
    }
}

static void crash(void) {
    prctl(PR_SET_DUMPABLE, 0);
    raise(SIGSEGV);
}

static void do_nothing(void) {}

static void start_crashers(long thread) {
    (void)thread;
    keep_starting(crash);
}

static void start_hoarders(long thread) {
    (void)thread;
    keep_starting(hoard_memory);
}

static void run_out_of_descriptors(long thread) {
    (void)thread;
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
    while (dup(STDOUT_FILENO) < 0)
        usleep(PAUSE_US / 10);
}

/* The first thread hands out jobs, for which the others wait nearly all the time. */
static void serve_in_pool(long thread) {
    if (!thread)
        for (;; usleep(PAUSE_US * 5))
            pthread_cond_signal(&has_job);
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&has_job, &mutex);
}

/* Like a script that polls: calls fail harmlessly, commands exit with 1, and memory comes and goes. */
static void poll_and_run_commands(long thread) {
    int ends[2];
    char byte;
    if (thread)
        keep_starting(do_nothing);
    must(pipe2(ends, O_NONBLOCK));
    while (read(ends[0], &byte, 1) < 0 && access("/proc/absent", F_OK) < 0) {
        munmap(use_memory(BLOCK), BLOCK);
        usleep(PAUSE_US);
    }
}

static const struct kind {
    const char *name;
    void (*work)(long thread);
    long threads;
    void (*prepare)(void);
} kinds[] = {
    {"hog", spin, 1, do_nothing},
    {"crowd", spin, 12, do_nothing},
    {"reader", read_disk, 8, do_nothing},
    {"syncer", sync_disk, 8, do_nothing},
    {"faulter", fault_on_disk, 8, do_nothing},
    {"locker", hold_mutex, 8, do_nothing},
    {"leaker", leak, 1, do_nothing},
    {"hoarder", churn_memory, 1, hoard_memory},
    {"sender", send_on_connections, 1, open_connections},
    {"listener", keep_connecting, 1, listen_and_never_accept},
    {"supervisor", start_crashers, 1, do_nothing},
    {"overreacher", start_hoarders, 1, do_nothing},
    {"opener", run_out_of_descriptors, 1, do_nothing},
    {"browser", browse, 1, do_nothing},
    {"pool", serve_in_pool, 16, do_nothing},
    {"poller", poll_and_run_commands, 2, do_nothing},
};

static const struct kind *chosen;

static void *start_work(void *thread) {
    chosen->work(*(long *)thread);
    return NULL;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(argv[1], kinds[i].name) == 0)
            chosen = &kinds[i];
    if (!chosen)
        return 2;
    disk = argc > 2 ? argv[2] : "";
    prctl(PR_SET_NAME, argc > 3 ? argv[3] : argv[1]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    address = (struct sockaddr_in){AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    chosen->prepare();
    static long numbers[16];
    for (long thread = 1; thread < chosen->threads; thread++) {
        numbers[thread] = thread;
        pthread_create(&(pthread_t){0}, NULL, start_work, &numbers[thread]);
    }
    announce();
    chosen->work(0);
    pause();
}
