/* file_work TASK: does known things to files in the current directory.
 *
 *   transfers  reads and writes the file "data" with each kind of call, and uses a pipe and an eventfd
 *   slow       opens "data" while a child holds a lease on it for 50 ms
 *   syncs      makes each call that forces data to disk
 *   lives      creates files, and deletes some in various ways
 *   stats      asks for the status of "data" and of "missing"
 *   mounts     mounts a tmpfs on "point" in the old way and in the new, in a namespace of its own
 *
 * It is static so that no dynamic loader adds calls of its own.
 * cflags: -static -D_GNU_SOURCE
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)

static char buffer[4096];

static void check(bool holds, const char *condition) {
    if (!holds) {
        perror(condition);
        exit(1);
    }
}

static int create(const char *name, long size) {
    int file = open(name, O_RDWR | O_CREAT, 0600);
    CHECK(file >= 0 && (!size || write(file, buffer, size) == size));
    return file;
}

static void transfers(void) {
    struct iovec part = {buffer, 100};
    int data = create("data", 1000), copy = create("copy", 0), ends[2];
    CHECK(pwrite(data, buffer, 200, 1000) == 200);
    CHECK(writev(data, &part, 1) == 100);
    CHECK(fsync(data) == 0);
    CHECK(lseek(data, 0, SEEK_SET) == 0);
    CHECK(read(data, buffer, 10) == 10);
    CHECK(pread(data, buffer, 20, 0) == 20);
    CHECK(readv(data, &part, 1) == 100);
    CHECK(sendfile(copy, data, NULL, 300) == 300);
    CHECK(copy_file_range(data, NULL, copy, NULL, 400, 0) == 400);
    CHECK(open("missing", O_RDONLY) < 0);

    CHECK(pipe(ends) == 0 && write(ends[1], buffer, 5) == 5 && read(ends[0], buffer, 5) == 5);
    CHECK(read(eventfd(1, 0), buffer, 8) == 8);
}

static void slow(void) {
    int ends[2];
    close(create("data", 0));
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGIO);
        sigprocmask(SIG_BLOCK, &signals, NULL);
        CHECK(fcntl(open("data", O_RDONLY), F_SETLEASE, F_RDLCK) == 0);
        CHECK(write(ends[1], buffer, 1) == 1);
        CHECK(sigwaitinfo(&signals, NULL) == SIGIO);
        usleep(50000);
        exit(0);
    }
    close(ends[1]);
    CHECK(read(ends[0], buffer, 1) == 1);
    printf("%d\n", getpid());
    CHECK(open("data", O_WRONLY) >= 0);
    wait(NULL);
}

static void syncs(void) {
    int data = create("data", sizeof buffer);
    CHECK(fsync(data) == 0 && fdatasync(data) == 0 && syncfs(data) == 0);
    CHECK(sync_file_range(data, 0, 0, SYNC_FILE_RANGE_WRITE) == 0);
    CHECK(msync(mmap(NULL, sizeof buffer, PROT_READ, MAP_SHARED, data, 0), sizeof buffer, MS_SYNC) == 0);
    sync();
    CHECK(fsync(99) < 0);
}

static void lives(void) {
    close(create("brief", 100));
    usleep(50000);
    CHECK(unlink("brief") == 0);

    close(create("linked", 200));
    CHECK(link("linked", "second") == 0 && unlink("linked") == 0);
    CHECK(truncate("second", 250) == 0 && unlink("second") == 0);

    close(create("replaced", 300));
    close(create("kept", 400));
    CHECK(renameat2(AT_FDCWD, "kept", AT_FDCWD, "replaced", RENAME_EXCHANGE) == 0);
    CHECK(rename("replaced", "kept") == 0);

    close(create("old", 0)); /* exists already */
    CHECK(unlink("old") == 0);
}

static void stats(void) {
    struct stat status;
    struct statx extended;
    struct statfs file_system;
    int data = create("data", 0);
    CHECK(fstatat(AT_FDCWD, "data", &status, 0) == 0);
    CHECK(fstatat(AT_FDCWD, "missing", &status, 0) < 0);
    CHECK(fstatat(data, "", &status, AT_EMPTY_PATH) == 0);
    CHECK(statx(AT_FDCWD, "data", 0, STATX_SIZE, &extended) == 0);
    CHECK(statfs(".", &file_system) == 0);
}

static void mounts(void) {
    struct stat namespace;
    CHECK(unshare(CLONE_NEWNS) == 0 && stat("/proc/self/ns/mnt", &namespace) == 0);
    printf("%lu\n", namespace.st_ino);
    CHECK(mount("none", "/", "none", MS_REC | MS_PRIVATE, "") == 0);
    CHECK(mount("old", "point", "tmpfs", MS_NOEXEC, "size=1m") == 0);
    CHECK(umount2("point", MNT_DETACH) == 0);
    CHECK(umount2("point", MNT_DETACH) < 0);

    close_range(3, ~0U, 0);
    CHECK(fsopen("tmpfs", 0) == 3);
    CHECK(fsconfig(3, FSCONFIG_SET_STRING, "size", "2m", 0) == 0);
    CHECK(fsconfig(3, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0);
    CHECK(fsmount(3, 0, 0) == 4);
    CHECK(move_mount(4, "", AT_FDCWD, "point", MOVE_MOUNT_F_EMPTY_PATH) == 0);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } tasks[] = {{"transfers", transfers}, {"slow", slow},   {"syncs", syncs},
                 {"lives", lives},         {"stats", stats}, {"mounts", mounts}};
    for (size_t i = 0; argc == 2 && i < sizeof tasks / sizeof *tasks; i++)
        if (strcmp(argv[1], tasks[i].name) == 0) {
            tasks[i].run();
            return 0;
        }
    return 2;
}
