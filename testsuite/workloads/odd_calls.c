/* Makes system calls with arguments of every kind, at addresses that never change. They are on a descriptor,
 * process or path that does not exist, or else harmless. getppid starts those of 64 bits, and getpgrp those
 * of 32, which only x86-64 lets it make. */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/ipc.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILLED(make, number, a, b, c, d, e, f, ...) \
    make(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* Missing arguments are 0. */
#define CALL(name, ...) FILLED(syscall, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define CALL32(...) FILLED(syscall32, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
/* These are the calls that newer architectures lack. */
#ifdef __x86_64__
#define OLD_CALL CALL
#else
#define OLD_CALL(...)
#endif
/* `place` numbers a part of the memory. */
#define COPY(place, type, ...) copy(place, &(type){__VA_ARGS__}, sizeof((type){__VA_ARGS__}))
#define LONGS(place, ...) COPY(place, long[], __VA_ARGS__)
#define INTS(place, ...) COPY(place, int[], __VA_ARGS__)
#define TEXT(place, text) copy(place, text, sizeof(text))

enum {
    MEMORY = 0x10000000,
    PLACE_SIZE = 0x100,
    UNMAPPED = 0x1000,
    NO_FD = 999,
    NO_PID = 0x7fffffff,
};

static long copy(long place, const void *from, size_t size) {
    return (long)memcpy((char *)MEMORY + place * PLACE_SIZE, from, size);
}

#ifdef __x86_64__
static long syscall32(long number, long a, long b, long c, long d, long e, long f) {
    __asm__ volatile("xchg %[f], %%rbp; int $0x80; xchg %[f], %%rbp"
                     : "+a"(number), [f] "+r"(f)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "r8", "r9", "r10", "r11", "memory");
    return number;
}
#endif

static long inet_address(long place) {
    return COPY(place, struct sockaddr_in, .sin_family = AF_INET, .sin_port = htons(80),
                .sin_addr.s_addr = htonl(INADDR_LOOPBACK));
}

static void use_files(long path) {
    CALL(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    CALL(openat, NO_FD, UNMAPPED, O_RDONLY, 0640);
    CALL(openat, NO_FD, path, O_DIRECT | O_DIRECTORY | O_NOFOLLOW);
    CALL(openat, NO_FD, path, O_WRONLY | O_TMPFILE, 0600);
    CALL(openat2, AT_FDCWD, path, LONGS(1, O_WRONLY | O_TRUNC, 0, 4), 24);
    CALL(pwrite64, NO_FD, TEXT(1, "a\0\"\n\377"), 5, 1L << 40);
    CALL(lseek, NO_FD, -5, SEEK_END);
    CALL(fcntl, NO_FD, 77, 1);
    OLD_CALL(mknod, path, S_IFCHR | 0644);
    OLD_CALL(access, path, R_OK | X_OK | 8);
    CALL(setxattr, path, TEXT(1, "user.a"), TEXT(2, "value"), 3, 1);
    CALL(utimensat, AT_FDCWD, path, LONGS(1, 5, 6, 0, UTIME_OMIT), AT_SYMLINK_NOFOLLOW);
    OLD_CALL(utime, path, LONGS(1, 0, 1000000000));
    CALL(execve, path, LONGS(1, path, TEXT(2, "b c"), 0), 0);
    CALL(mmap, 0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, NO_FD, 8192);
    CALL(mmap, MEMORY + 4096, 4096, PROT_NONE, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1);
    CALL(umask, 077);
}

static void use_processes(void) {
    CALL(nanosleep, LONGS(1, 0, 1234));
    CALL(nanosleep, UNMAPPED);
    OLD_CALL(select, -1, 0, 0, 0, LONGS(1, 2, 500));
    CALL(setitimer, 77, LONGS(1, 1, 2, 3, 4));
    CALL(futex, INTS(1, 0), FUTEX_WAIT, 5, LONGS(2, 1, 2));
    CALL(futex, INTS(1, 0), FUTEX_WAKE_PRIVATE, 1);
    CALL(futex, INTS(1, 0), FUTEX_WAKE_OP, 1, 2, INTS(2, 0), FUTEX_OP(FUTEX_OP_ADD, 3, FUTEX_OP_CMP_LT, 4));
    CALL(prlimit64, NO_PID, RLIMIT_NOFILE, LONGS(1, 10, -1));
    CALL(sched_setattr, NO_PID, INTS(1, 48, 3, 1, 0, -5, 0, 7, 0, 8, 0, 9, 0));
    CALL(prctl, PR_SET_DUMPABLE, 1);
    CALL(ioprio_set, 1, NO_PID, 2 << 13 | 4);
#ifdef __x86_64__
    CALL(clone, CLONE_THREAD | SIGCHLD, 1, 2, 3, 4);
#else
    CALL(clone, CLONE_THREAD | SIGCHLD, 1, 2, 4, 3);
#endif
    CALL(wait4, NO_PID, 0, WNOHANG | WUNTRACED);
    CALL(kill, NO_PID, SIGTERM);
    CALL(rt_sigaction, SIGKILL, LONGS(1, 0x1234, SA_RESTART | SA_SIGINFO, 0x5678, 6), 0, 8);
    CALL(rt_sigaction, SIGKILL, LONGS(1, 1, 0, 0, 0), 0, 8);
    CALL(rt_sigprocmask, SIG_UNBLOCK, LONGS(1, 0x4003), 0, 8);
    CALL(rt_sigqueueinfo, NO_PID, SIGUSR1, INTS(1, SIGUSR1, 0, SI_QUEUE, 0, 11, 12));
    CALL(sigaltstack, LONGS(1, 0x1000, SS_DISABLE, 10));
    CALL(semget, IPC_PRIVATE, -1, IPC_CREAT | 0600);
}

static void use_sockets(void) {
    CALL(socket, AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_UDP);
    CALL(setsockopt, NO_FD, SOL_SOCKET, SO_REUSEADDR);
    CALL(setsockopt, NO_FD, SOL_TCP, TCP_NODELAY);
    CALL(sendto, NO_FD, TEXT(1, "hello"), 5, MSG_DONTWAIT | MSG_NOSIGNAL, inet_address(2), 16);
    CALL(bind, NO_FD, inet_address(1), 4);
    CALL(bind, NO_FD,
         COPY(1, struct sockaddr_in6, .sin6_family = AF_INET6, .sin6_port = htons(443),
              .sin6_addr = IN6ADDR_LOOPBACK_INIT),
         28);
    CALL(bind, NO_FD, COPY(1, struct sockaddr_un, AF_UNIX, "missing/socket"), 110);
    CALL(bind, NO_FD, COPY(1, struct sockaddr_un, AF_UNIX, "\0abstract"), 11);
    CALL(bind, NO_FD, COPY(1, struct sockaddr_nl, AF_NETLINK, 0, 5, 6), 12);
    CALL(bind, NO_FD, UNMAPPED, 16);
}

#ifdef __x86_64__
/* The upper halves of registers mean nothing to these. */
static void use_32_bits(long path) {
    CALL32(65 /* getpgrp */);
    CALL32(5 /* open */, path | 1L << 40, O_WRONLY | O_CREAT, 0600);
    CALL32(19 /* lseek */, NO_FD, 0xfffffffb, SEEK_END);
    CALL32(181 /* pwrite64 */, NO_FD, TEXT(1, "abc"), 3, 5, 1);
    CALL32(182 /* chown */, path, 0xffff, 7);
    CALL32(11 /* execve */, path, INTS(1, (int)path, (int)path, 0));
    CALL32(90 /* mmap */, INTS(1, 0, 4096, PROT_READ, MAP_SHARED, NO_FD, 8192));
    CALL32(192 /* mmap2 */, 0, 4096, PROT_READ, MAP_SHARED, NO_FD, 2);
    CALL32(162 /* nanosleep */, INTS(1, 0, 1234));
    CALL32(407 /* clock_nanosleep_time64 */, 1, 0, LONGS(1, 0, 4321));
    CALL32(174 /* rt_sigaction */, SIGKILL, INTS(1, 0x1234, SA_RESTART, 0x5678, 6, 0), 0, 8);
    CALL32(67 /* sigaction */, SIGKILL, INTS(1, 0x1234, 6, SA_RESTART, 0x5678));
    CALL32(102 /* socketcall */, 2 /* bind */, INTS(1, NO_FD, (int)inet_address(2), 16));
    CALL32(117 /* ipc */, SEMGET, IPC_PRIVATE, -1, IPC_CREAT | 0600);
}
#endif

int main(void) {
    if (mmap((void *)MEMORY, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
             -1, 0) == MAP_FAILED)
        return 1;
    long path = TEXT(0, "missing/file");
    umask(022);
    getppid();
    use_files(path);
    use_processes();
    use_sockets();
#ifdef __x86_64__
    use_32_bits(path);
#endif
    _exit(0);
}
