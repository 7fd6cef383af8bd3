/* A 32-bit ARM program that makes the system calls whose arguments that architecture places in its own way,
 * and then runs /bin/true. getppid starts them. It has no C library. */
enum {
    SYS_open = 5,
    SYS_execve = 11,
    SYS_lseek = 19,
    SYS_getppid = 64,
    SYS_clone = 120,
    SYS_nanosleep = 162,
    SYS_pread64 = 180,
    SYS_mmap2 = 192,
    SYS_ftruncate64 = 194,
    SYS_fcntl64 = 221,
    SYS_readahead = 225,
    SYS_arm_fadvise64_64 = 270,
    SYS_arm_sync_file_range = 341,
    NO_FD = 999,
    UNUSED = 77,
    O_DIRECTORY = 040000,
    O_LARGEFILE = 0400000,
    CLONE_THREAD = 0x10000,
};

long call(long a, long b, long c, long d, long e, long f, long number);
__asm__("call: push {r4, r5, r7}; add r7, sp, #12; ldm r7, {r4, r5, r7}; svc #0; pop {r4, r5, r7}; bx lr");

#define FILLED(name, a, b, c, d, e, f, ...) call((long)(a), (long)(b), c, d, e, f, SYS_##name)
/* Missing arguments are 0. */
#define CALL(...) FILLED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

void start(void);

void start(void) {
    long nap[] = {0, 1234};
    const char *arguments[] = {"/bin/true", 0};
    CALL(getppid);
    CALL(open, "missing/file", O_DIRECTORY | O_LARGEFILE);
    CALL(lseek, NO_FD, -5, 2);
    CALL(pread64, NO_FD, 0x1000, 3, UNUSED, 5, 1);
    CALL(ftruncate64, NO_FD, UNUSED, 5, 1);
    CALL(readahead, NO_FD, UNUSED, 5, 1, 3);
    CALL(arm_fadvise64_64, NO_FD, 4, 5, 1, 6, 2);
    CALL(arm_sync_file_range, NO_FD, 2, 5, 1, 6, 2);
    CALL(mmap2, 0, 4096, 1, 1, NO_FD, 2);
    CALL(clone, CLONE_THREAD, 1, 2, 4, 3);
    CALL(nanosleep, nap);
    CALL(fcntl64, 1, 1);
    CALL(execve, arguments[0], arguments);
}
