#include "compiler/target/root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 100
};

static int root_fd = -1;

int use_root(const char *directory) {
    if (root_fd >= 0)
        close(root_fd);
    root_fd = directory ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    return directory && root_fd < 0 ? -errno : 0;
}

bool has_other_root(void) {
    return root_fd >= 0;
}

bool is_meant_in_root(const char *name) {
    return has_other_root() &&
           (*name == '/' ? strncmp(name, "/proc/", strlen("/proc/")) != 0 : !strchr(name, '/'));
}

static const char *link_to(struct arena *arena, int fd) {
    return arena_printf(arena, "/proc/self/fd/%d", fd);
}

const char *root_prefix(struct arena *arena) {
    return link_to(arena, root_fd);
}

/* The kernel's name for an open file. It starts at the top of the file's own mount namespace. */
static const char *name_of(struct arena *arena, int fd) {
    char name[PATH_MAX];
    ssize_t length = readlink(link_to(arena, fd), name, sizeof name);
    return length > 1 ? arena_strndup(arena, name, (size_t)length) : "";
}

/* The kernel asks for another attempt if anything was renamed or mounted while it followed a "..". */
static int open_in_root(const char *name) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    for (int attempt = 1;; attempt++) {
        int fd = (int)syscall(SYS_openat2, root_fd, name, &how, sizeof how);
        if (fd >= 0 || errno != EAGAIN || attempt == MOST_ATTEMPTS)
            return fd;
    }
}

struct rooted_file find_in_root(struct arena *arena, const char *name) {
    int fd = has_other_root() ? open_in_root(name) : -1;
    if (fd < 0)
        return (struct rooted_file){0};
    const char *top = name_of(arena, root_fd), *whole = name_of(arena, fd);
    close(fd);
    if (strncmp(whole, top, strlen(top)) != 0)
        return (struct rooted_file){0};
    name = whole + strlen(top);
    return (struct rooted_file){name, arena_printf(arena, "%s%s", root_prefix(arena), name)};
}
