/* Makes some 250 different system calls, of which most succeed, on files in the current directory and on
 * objects of its own. getppid starts them. Calls that would change the system get arguments that are refused.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FILLED(name, a, b, c, d, e, f, ...) \
    syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* Missing arguments are 0. */
#define CALL(...) FILLED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
/* These are the calls that newer architectures lack. */
#ifdef __x86_64__
#define OLD_CALL CALL
#else
#define OLD_CALL(...)
#endif

enum {
    PAGE = 4096,
    NO_FD = -1
};

static long scratch[PAGE];
static const long zeroes[16];
static const struct iovec piece = {scratch, 3};

static void use_descriptors(void) {
    long fd = CALL(openat, AT_FDCWD, "file", O_RDWR | O_CREAT, 0600);
    OLD_CALL(open, "file", O_RDWR);
    CALL(write, fd, "some text", 9);
    CALL(pwrite64, fd, "more", 4, 9);
    CALL(lseek, fd, 1, SEEK_SET);
    CALL(read, fd, scratch, 2);
    CALL(pread64, fd, scratch, 100, 2);
    CALL(readv, fd, &piece, 1);
    CALL(writev, fd, &piece, 1);
    CALL(preadv, fd, &piece, 1);
    CALL(pwritev, fd, &piece, 1);
    CALL(preadv2, fd, &piece, 1);
    CALL(pwritev2, fd, &piece, 1);
    CALL(fstat, fd, scratch);
    CALL(fstatfs, fd, scratch);
    CALL(fcntl, fd, F_GETFD);
    CALL(ioctl, fd, 0x5401, scratch);
    CALL(flock, fd, LOCK_EX);
    CALL(fsync, fd);
    CALL(fdatasync, fd);
    CALL(syncfs, NO_FD);
    CALL(sync_file_range, fd);
    CALL(ftruncate, fd, 100);
    CALL(fallocate, fd, 0, 0, 200);
    CALL(fadvise64, fd);
    CALL(readahead, fd, 0, 10);
    CALL(fchmod, fd, 0644);
    CALL(fchown, fd, -1, -1);
    CALL(fsetxattr, fd, "user.a", "b", 1);
    CALL(fgetxattr, fd, "user.a", scratch, 10);
    CALL(flistxattr, fd, scratch, 100);
    CALL(fremovexattr, fd, "user.a");
    CALL(dup, fd);
    OLD_CALL(dup2, fd, 50);
    CALL(dup3, fd, 51, O_CLOEXEC);
    CALL(close_range, 50, 51);

    int first[2];
    int second[2];
    OLD_CALL(pipe, first);
    CALL(pipe2, first);
    CALL(pipe2, second, O_NONBLOCK);
    CALL(sendfile, first[1], fd, 0, 4);
    CALL(vmsplice, first[1], &piece, 1);
    CALL(tee, first[0], second[1], 2);
    CALL(splice, first[0], 0, second[1], 0, 2);
    CALL(copy_file_range, fd, 0, CALL(memfd_create, "memory"), 0, 5);
    CALL(close, fd);
}

static void use_paths(void) {
    OLD_CALL(creat, "a \"quoted\"\tname", 0600);
    CALL(openat, AT_FDCWD, "missing");
    CALL(openat2, AT_FDCWD, "file", zeroes, 24);
    OLD_CALL(stat, "file", scratch);
    OLD_CALL(lstat, "missing", scratch);
    CALL(newfstatat, AT_FDCWD, "file", scratch);
    CALL(statx, AT_FDCWD, "file", 0, 0, scratch);
    CALL(statfs, ".", scratch);
    OLD_CALL(access, "file", R_OK);
    CALL(faccessat, AT_FDCWD, "missing");
    CALL(faccessat2, AT_FDCWD, "file");
    CALL(truncate, "file", 1);
    OLD_CALL(chmod, "file", 0600);
    CALL(fchmodat, AT_FDCWD, "file", 0640);
    OLD_CALL(chown, "file", -1, -1);
    OLD_CALL(lchown, "file", -1, -1);
    CALL(fchownat, AT_FDCWD, "file", -1, -1);
    OLD_CALL(utime, "file");
    OLD_CALL(utimes, "file");
    OLD_CALL(futimesat, AT_FDCWD, "file");
    CALL(utimensat, AT_FDCWD, "file");
    CALL(setxattr, "file", "user.a", "b", 1);
    CALL(lsetxattr, "file", "user.c", "d", 1);
    CALL(getxattr, "file", "user.a", scratch, 10);
    CALL(lgetxattr, "file", "user.c", scratch, 10);
    CALL(listxattr, "file", scratch, 100);
    CALL(llistxattr, "file", scratch, 100);
    CALL(removexattr, "file", "user.a");
    CALL(lremovexattr, "file", "user.c");
    OLD_CALL(link, "file", "link");
    CALL(linkat, AT_FDCWD, "file", AT_FDCWD, "link2");
    OLD_CALL(symlink, "file", "symlink");
    CALL(symlinkat, "file", AT_FDCWD, "symlink2");
    OLD_CALL(readlink, "symlink", scratch, 10);
    CALL(readlinkat, AT_FDCWD, "symlink2", scratch, 10);
    OLD_CALL(rename, "link", "link3");
    CALL(renameat, AT_FDCWD, "link3", AT_FDCWD, "link4");
    CALL(renameat2, AT_FDCWD, "link4", AT_FDCWD, "link5");
    OLD_CALL(unlink, "link5");
    CALL(unlinkat, AT_FDCWD, "link2");
    OLD_CALL(mknod, "fifo", S_IFIFO | 0600);
    CALL(mknodat, AT_FDCWD, "fifo", S_IFIFO | 0600);
    CALL(mkdirat, AT_FDCWD, "directory", 0700);
    OLD_CALL(mkdir, "directory/inner", 0700);
    OLD_CALL(rmdir, "directory");
    long here = CALL(openat, AT_FDCWD, ".", O_DIRECTORY);
    OLD_CALL(getdents, here, scratch, 64);
    CALL(getdents64, here, scratch, sizeof scratch);
    CALL(chdir, "directory");
    CALL(getcwd, scratch, sizeof scratch);
    CALL(fchdir, here);
    CALL(umask, 027);
}

static void be_refused(void) {
    CALL(execve, "missing/program");
    CALL(execveat, AT_FDCWD, "missing/program2");
    CALL(chroot, "missing/root");
    CALL(pivot_root, "missing/new", "missing/old");
    CALL(mount, "missing/source", "missing/target", "none");
    CALL(umount2, "missing/target");
    CALL(swapon, "missing/swap");
    CALL(swapoff, "missing/swap");
    CALL(acct, "missing/accounts");
    CALL(open_tree, AT_FDCWD, "missing/tree");
    CALL(setns, NO_FD);
    CALL(finit_module, NO_FD, "");
    CALL(clock_settime, CLOCK_MONOTONIC, zeroes);
}

static void wait_for_nothing(void) {
    long event = CALL(eventfd2, 1, O_NONBLOCK);
    long epoll = CALL(epoll_create1, EPOLL_CLOEXEC);
    OLD_CALL(eventfd, 0);
    OLD_CALL(epoll_create, 1);
    CALL(epoll_ctl, epoll, EPOLL_CTL_ADD, event, &(struct epoll_event){.events = EPOLLIN});
    OLD_CALL(epoll_wait, epoll, scratch, 1);
    CALL(epoll_pwait, epoll, scratch, 1);
    CALL(epoll_pwait2, epoll, scratch, 1, zeroes);
    OLD_CALL(poll, &(struct pollfd){.fd = (int)event}, 1);
    CALL(ppoll, 0, 0, &(struct timespec){0});
    OLD_CALL(select, 0, 0, 0, 0, &(struct timeval){0});
    CALL(pselect6, 0, 0, 0, 0, &(struct timespec){0});
    long watcher = CALL(inotify_init1, O_NONBLOCK);
    OLD_CALL(inotify_init);
    CALL(inotify_rm_watch, watcher, CALL(inotify_add_watch, watcher, "file", 1));
    CALL(futex, scratch, FUTEX_WAKE, 1);
    CALL(nanosleep, zeroes);
    CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, zeroes);
}

static void use_memory(void) {
    long pages = CALL(mmap, 0, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, NO_FD);
    CALL(mprotect, pages, PAGE, PROT_READ | PROT_WRITE);
    CALL(madvise, pages, PAGE, MADV_DONTNEED);
    CALL(mincore, pages, PAGE, scratch);
    CALL(msync, pages, PAGE, MS_SYNC);
    CALL(mlock, pages, PAGE);
    CALL(mlock2, pages, PAGE);
    CALL(munlock, pages, PAGE);
    CALL(mlockall, 0);
    CALL(munlockall);
    CALL(mbind, pages, PAGE);
    CALL(get_mempolicy, scratch);
    CALL(set_mempolicy);
    CALL(munmap, CALL(mremap, pages, PAGE, 2 * PAGE, MREMAP_MAYMOVE), 2 * PAGE);
    CALL(brk);
    CALL(membarrier, -1);
    CALL(getrandom, scratch, 8);
}

static void ask_about_self(void) {
    long uid = CALL(getuid);
    long gid = CALL(getgid);
    long pid = CALL(getpid);
    CALL(geteuid);
    CALL(getegid);
    CALL(setuid, uid);
    CALL(setgid, gid);
    CALL(setreuid, -1, -1);
    CALL(setregid, -1, -1);
    CALL(setresuid, -1, -1, -1);
    CALL(setresgid, -1, -1, -1);
    CALL(setfsuid, uid);
    CALL(setfsgid, gid);
    CALL(getresuid, scratch, scratch, scratch);
    CALL(getresgid, scratch, scratch, scratch);
    CALL(getgroups);
    OLD_CALL(getpgrp);
    CALL(getpgid);
    CALL(setpgid, -1);
    CALL(getsid);
    CALL(getrlimit, RLIMIT_CORE, scratch);
    CALL(setrlimit, RLIMIT_CORE, zeroes);
    CALL(prlimit64, 0, RLIMIT_NOFILE, 0, scratch);
    CALL(getrusage, RUSAGE_SELF, scratch);
    CALL(times, scratch);
    CALL(uname, scratch);
    CALL(sysinfo, scratch);
    CALL(prctl, 3);
    CALL(getcpu, scratch);
    CALL(getpriority);
    CALL(setpriority, PRIO_PROCESS, 0, 1);
    CALL(ioprio_get, 1);
    CALL(sched_yield);
    CALL(sched_getparam, 0, scratch);
    CALL(sched_setparam, 0, zeroes);
    CALL(sched_getscheduler);
    CALL(sched_setscheduler, 0, 0, zeroes);
    CALL(sched_get_priority_max, 1);
    CALL(sched_get_priority_min, 1);
    CALL(sched_rr_get_interval, 0, scratch);
    CALL(sched_getaffinity, 0, 128, scratch);
    CALL(sched_setaffinity, 0, 128, scratch);
    CALL(get_robust_list, 0, scratch, scratch);
    CALL(unshare);
    CALL(pidfd_send_signal, CALL(pidfd_open, pid));
    CALL(process_vm_readv, pid, &piece, 1, &piece, 1);
    CALL(kill, pid);
    CALL(tkill, CALL(gettid));
    CALL(tgkill, pid, pid);
}

static void use_time_and_signals(void) {
    int timer;
    OLD_CALL(time);
    CALL(gettimeofday, scratch);
    CALL(clock_gettime, CLOCK_MONOTONIC, scratch);
    CALL(clock_getres, CLOCK_MONOTONIC, scratch);
    OLD_CALL(alarm);
    CALL(getitimer, 0, scratch);
    CALL(setitimer, 0, zeroes);
    CALL(timer_create, CLOCK_MONOTONIC, 0, &timer);
    CALL(timer_settime, timer, 0, zeroes);
    CALL(timer_gettime, timer, scratch);
    CALL(timer_getoverrun, timer);
    CALL(timer_delete, timer);
    long fd = CALL(timerfd_create, CLOCK_MONOTONIC);
    CALL(timerfd_settime, fd, 0, zeroes);
    CALL(timerfd_gettime, fd, scratch);
    CALL(rt_sigaction, SIGUSR1, zeroes, 0, 8);
    CALL(rt_sigprocmask, SIG_BLOCK, zeroes, 0, 8);
    CALL(rt_sigpending, scratch, 8);
    CALL(rt_sigtimedwait, zeroes, 0, zeroes, 8);
    CALL(sigaltstack, 0, scratch);
    OLD_CALL(signalfd, NO_FD, zeroes, 8);
    CALL(signalfd4, NO_FD, zeroes, 8);
}

static void use_sockets(void) {
    const struct sockaddr_un address = {AF_UNIX, "socket"};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = (struct iovec *)&piece, .msg_iovlen = 1}};
    socklen_t length = sizeof address;
    long server = CALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK);
    long client = CALL(socket, AF_UNIX, SOCK_SEQPACKET);
    CALL(bind, server, &address, sizeof address);
    CALL(listen, server, 1);
    CALL(accept4, server);
    CALL(connect, client, &address, sizeof address);
    long peer = CALL(accept, server);
    CALL(getsockname, server, scratch, &length);
    CALL(getpeername, client, scratch, &length);
    CALL(setsockopt, client, SOL_SOCKET, SO_KEEPALIVE, zeroes, 4);
    CALL(getsockopt, client, SOL_SOCKET, SO_TYPE, scratch, &length);
    CALL(sendto, client, "hello", 5);
    CALL(sendmsg, client, &message.msg_hdr);
    CALL(sendmmsg, client, &message, 1);
    CALL(recvfrom, peer, scratch, 100);
    CALL(recvmsg, peer, &message.msg_hdr);
    CALL(recvmmsg, peer, &message, 1);
    CALL(shutdown, client, SHUT_RDWR);
    CALL(socketpair, AF_UNIX, SOCK_STREAM, 0, scratch);
}

static void use_ipc(void) {
    const long message[] = {1, 2};
    const short raise_by_one[] = {0, 1, 0};
    long id = CALL(msgget, IPC_PRIVATE, 0600);
    CALL(msgsnd, id, message, 4);
    CALL(msgrcv, id, scratch, 4);
    CALL(msgctl, id, IPC_RMID);
    id = CALL(semget, IPC_PRIVATE, 1, 0600);
    CALL(semop, id, raise_by_one, 1);
    CALL(semtimedop, id, raise_by_one, 1, zeroes);
    CALL(semctl, id, 0, IPC_RMID);
    id = CALL(shmget, IPC_PRIVATE, PAGE, 0600);
    CALL(shmdt, CALL(shmat, id));
    CALL(shmctl, id, IPC_RMID);
    id = CALL(mq_open, "many_calls", O_RDWR | O_CREAT, 0600);
    CALL(mq_unlink, "many_calls");
    CALL(mq_timedsend, id, "x", 1);
    CALL(mq_timedreceive, id, scratch, sizeof scratch);
    CALL(mq_getsetattr, id, 0, scratch);
    CALL(mq_notify, id);
}

static void have_children(void) {
    /* A signal would interrupt the waits when a debugger is attached. */
    if (CALL(clone, 0) == 0)
        _exit(1);
    CALL(wait4, -1, scratch, __WALL);
    CALL(waitid, P_ALL, 0, scratch, WEXITED);
}

int main(void) {
    CALL(getppid);
    use_descriptors();
    use_paths();
    be_refused();
    wait_for_nothing();
    use_memory();
    ask_about_self();
    use_time_and_signals();
    use_sockets();
    use_ipc();
    have_children();
    _exit(0);
}
