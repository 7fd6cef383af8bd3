#include "compiler/probes/syscall/successors.h"

#include <string.h>

static const char *const successors[][2] = {
    {"open", "openat"},
    {"creat", "openat"},
    {"stat", "newfstatat"},
    {"lstat", "newfstatat"},
    {"fstat", "newfstatat"},
    {"fork", "clone"},
    {"exit", "exit_group"},
    {"waitpid", "wait4"},
    {"select", "pselect6"},
    {"nanosleep", "clock_nanosleep"},
    {"pipe", "pipe2"},
    {"accept", "accept4"},
    {"send", "sendto"},
    {"recv", "recvfrom"},
    {"unlink", "unlinkat"},
    {"rename", "renameat2"},
    {"chmod", "fchmodat"},
    {"chown", "fchownat"},
    {"utime", "utimensat"},
    {"utimes", "utimensat"},
    {"getdents", "getdents64"},
    {"getrlimit", "prlimit64"},
    {"setrlimit", "prlimit64"},
    {"signal", "rt_sigaction"},
    {"sigaction", "rt_sigaction"},
    {"sigprocmask", "rt_sigprocmask"},
    {NULL, NULL},
};

const char *syscall_successor(const char *name) {
    size_t i = 0;
    while (successors[i][0] && strcmp(successors[i][0], name) != 0)
        i++;
    return successors[i][1];
}

bool is_served_by_vdso(const char *name) {
    static const char *const calls[] = {"gettimeofday", "clock_gettime", "clock_getres",
                                        "time",         "getcpu",        NULL};
    size_t i = 0;
    while (calls[i] && strcmp(calls[i], name) != 0)
        i++;
    return calls[i];
}
