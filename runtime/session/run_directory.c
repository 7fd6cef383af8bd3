#include "runtime/session/run_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "tapster_"

enum {
    GUARD_BYTE = 0, /* no process has this id; it is locked while directories are claimed or swept */
    OPEN_DIRECTORIES = 16,
};

static const char *parent_path(struct arena *arena) {
    const char *own = getenv("XDG_RUNTIME_DIR");
    if (geteuid() == 0)
        return "/run/tapster";
    return own && *own == '/' ? arena_printf(arena, "%s/tapster", own)
                              : arena_printf(arena, "/run/user/%u/tapster", geteuid());
}

/* `type` is F_WRLCK or F_UNLCK. It waits only for GUARD_BYTE. */
static bool set_lock(int fd, off_t byte, short type) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return TEMP_FAILURE_RETRY(fcntl(fd, byte == GUARD_BYTE ? F_SETLKW : F_SETLK, &range)) == 0;
}

/* Opens the lock file and locks GUARD_BYTE, or returns -1. It refuses a parent directory that anyone else can
 * change. */
static int open_locks(struct arena *arena, const char *parent) {
    struct stat status;
    if (lstat(parent, &status) < 0)
        return -1;
    errno = EPERM;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return -1;
    int fd = open(arena_printf(arena, "%s/.locks", parent), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0 || set_lock(fd, GUARD_BYTE, F_WRLCK))
        return fd;
    close(fd);
    return -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)position;
    /* Opening a FIFO wakes any process that waits for its other end. */
    int fd = type == FTW_F && S_ISFIFO(status->st_mode) ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    remove(path);
    if (fd >= 0)
        close(fd);
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void sweep_run_directories(struct arena *arena) {
    const char *parent = parent_path(arena);
    int fd = open_locks(arena, parent);
    if (fd < 0)
        return;
    DIR *listing = opendir(parent);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
            continue;
        long pid = strtol(entry->d_name + strlen(NAME_PREFIX), NULL, 10);
        if (pid > 0 && set_lock(fd, pid, F_WRLCK)) {
            remove_tree(arena_printf(arena, "%s/%s", parent, entry->d_name));
            set_lock(fd, pid, F_UNLCK);
        }
    }
    if (listing)
        closedir(listing);
    close(fd);
}

bool run_directory_open(struct run_directory *directory, struct arena *arena) {
    const char *parent = parent_path(arena);
    directory->path = arena_printf(arena, "%s/" NAME_PREFIX "%d", parent, getpid());
    directory->spare_path = arena_printf(arena, "%s.new", directory->path);
    int fd = mkdir(parent, 0755) == 0 || errno == EEXIST ? open_locks(arena, parent) : -1;
    if (fd < 0)
        return false;
    if (!set_lock(fd, getpid(), F_WRLCK) || mkdir(directory->path, 0755) < 0) {
        close(fd);
        return false;
    }
    set_lock(fd, GUARD_BYTE, F_UNLCK);
    directory->lock_fd = fd;
    directory->is_open = true;
    return true;
}

void run_directory_close(struct run_directory *directory) {
    if (directory->is_open) {
        remove_tree(directory->path);
        unlink(directory->spare_path);
        close(directory->lock_fd);
    }
    *directory = (struct run_directory){0};
}
