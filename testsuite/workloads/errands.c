/* errands STEP: does one kind of thing that a tool of bpftrace's reports. Run it only in a guest.
 * errands as PID COMMAND...: runs the command with that process id, so that two runs print the same. */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

enum {
    PAGE = 4096,
    BUSY_TICKS = 100,
    MANY_CALLS = 20000,
};

static _Alignas(PAGE) char buffer[16 * PAGE];

static void use_disk(void) {
    int fd = open("/dev/vda", O_RDWR | O_DIRECT);
    for (off_t i = 1; i <= 3; i++)
        CHECK(pwrite(fd, buffer, PAGE, i << 20) == PAGE);
    CHECK(pread(fd, buffer, PAGE / 4, 0) == PAGE / 4);
}

static void flush_array(void) {
    CHECK(fsync(open("/dev/md0", O_WRONLY)) == 0);
}

/* A tracer may be unable to read a page that has not been touched, so the names are on the stack. */
static void use_files(void) {
    char name[] = "staged-file", missing[] = "/staged/missing", link[] = "staged-link";
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    CHECK(write(fd, buffer, PAGE) == PAGE && pread(fd, buffer, PAGE, 0) == PAGE);
    CHECK(fsync(fd) == 0 && fdatasync(fd) == 0 && sync_file_range(fd, 0, 0, 0) == 0 && syncfs(fd) == 0);
    CHECK(open(missing, O_RDONLY) < 0 && statfs(missing, &(struct statfs){0}) < 0);
    CHECK(statx(AT_FDCWD, name, 0, STATX_SIZE, &(struct statx){0}) == 0);
    CHECK(symlink(name, link) == 0 && rename(link, name) == 0 && unlink(name) == 0);
}

static void change_user(void) {
    setfsuid(7);
    CHECK(setresuid(1, 2, 0) == 0 && setuid(0) == 0 && setuid(9) == 0 && setuid(0) < 0);
}

static void look_up_hosts(void) {
    char address[] = "127.0.0.1", other[] = "127.0.0.2";
    struct addrinfo *found;
    CHECK(getaddrinfo(address, NULL, NULL, &found) == 0 && gethostbyname(other));
    freeaddrinfo(found);
}

static void signal_itself(void) {
    CHECK(kill(getpid(), SIGWINCH) == 0 && kill(getpid(), 0) == 0 && kill(getpid(), 99) < 0);
}

static void nap(void) {
    CHECK(syscall(SYS_nanosleep, &(struct timespec){0, 25000000}, NULL) == 0);
}

static void stay_busy(void) {
    struct timespec last = {0}, now;
    CHECK(sched_setaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){{2}}) == 0);
    for (int ticks = 0; ticks < BUSY_TICKS; last = now) {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        ticks += now.tv_nsec != last.tv_nsec;
    }
}

static void make_many_calls(void) {
    for (int i = 0; i < MANY_CALLS; i++)
        getsid(0);
}

static char *touch_memory(size_t size) {
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memset(memory, 1, size);
}

static void hoard_memory(void) {
    touch_memory((size_t)256 << 20);
}

static void swap_in(void) {
    const size_t size = (size_t)24 << 20;
    const volatile char *memory = touch_memory(size);
    for (size_t at = 0; at < size; at += PAGE)
        CHECK(memory[at] == 1);
}

static void send_datagram(void) {
    struct sockaddr_in from = {.sin_family = AF_INET,
                               .sin_port = htons(4002),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}},
                       to = from;
    to.sin_port = htons(4001);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(bind(fd, &from, sizeof from) == 0 && connect(fd, &to, sizeof to) == 0 && write(fd, buffer, 1) == 1);
}

/* A thread starts in the C library, so that its function has a name even after the process has gone. */
static void start_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, dlsym(RTLD_DEFAULT, "getpid"), NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    sleep(3);
}

static void talk_locally(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(write(ends[0], "staged\t\xff", 8) == 8 && read(ends[1], buffer, PAGE) == 8);
}

/* The connection has no socket, so each call fails. */
static void use_tls(void) {
    void *library = dlopen("libssl.so.3", RTLD_NOW);
    CHECK(library);
    void *(*method)(void) = dlsym(library, "TLS_client_method");
    void *(*new_context)(void *) = dlsym(library, "SSL_CTX_new");
    void *(*new_connection)(void *) = dlsym(library, "SSL_new");
    int (*shake_hands)(void *) = dlsym(library, "SSL_do_handshake");
    int (*receive)(void *, void *, int) = dlsym(library, "SSL_read");
    void *connection = new_connection(new_context(method()));
    CHECK(shake_hands(connection) < 0 && receive(connection, buffer, 1) < 0);
    sleep(3);
}

static int run_as(pid_t pid, char *const command[]) {
    struct clone_args request = {.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
    long child = syscall(SYS_clone3, &request, sizeof request);
    CHECK(child >= 0);
    if (child == 0)
        CHECK(execv(command[0], command) == 0);
    int status;
    CHECK(wait(&status) == child);
    return status != 0;
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"disk", use_disk},
    {"array", flush_array},
    {"files", use_files},
    {"user", change_user},
    {"hosts", look_up_hosts},
    {"signals", signal_itself},
    {"nap", nap},
    {"busy", stay_busy},
    {"calls", make_many_calls},
    {"hoard", hoard_memory},
    {"swap", swap_in},
    {"thread", start_thread},
    {"local", talk_locally},
    {"tls", use_tls},
    {"datagram", send_datagram},
};

int main(int argc, char *argv[]) {
    if (argc > 3 && strcmp(argv[1], "as") == 0)
        return run_as((pid_t)strtol(argv[2], NULL, 10), argv + 3);
    for (size_t i = 0; argc == 2 && i < sizeof steps / sizeof *steps; i++) {
        if (strcmp(steps[i].name, argv[1]) == 0) {
            steps[i].run();
            return 0;
        }
    }
    errx(2, "no such step");
}
