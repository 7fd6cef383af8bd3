/* The directory in which a run keeps its files: /run/tapster/tapster_PID for root, and
 * $XDG_RUNTIME_DIR/tapster/tapster_PID for other users.
 *
 * A run that is killed cannot remove it, so later runs do. They tell a living run from a dead one by a lock
 * on byte PID of a file beside the directories, which the kernel releases however the process ends. */
#pragma once

#include "compiler/base/arena.h"

#include <stdbool.h>

/* A zeroed one is closed. */
struct run_directory {
    const char *path;
    const char *spare_path; /* beside it, for a file that is then renamed into it */
    int lock_fd;
    bool is_open;
};

/* Returns false with errno set. The path is set either way. */
bool run_directory_open(struct run_directory *directory, struct arena *arena);
/* Removes it with all that it holds. */
void run_directory_close(struct run_directory *directory);

/* Removes the directories of this user's runs that were killed. */
void sweep_run_directories(struct arena *arena);
