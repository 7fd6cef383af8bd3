/* Which processes run code from a file, or from another file of the same name. */
#pragma once

#include "runtime/kernel/processes.h"

/* Each is the id of one such process, or 0. */
struct file_users {
    int of_file;
    int of_deleted_copy; /* which had the same path */
    int of_other_copy;   /* in another directory, or under another root */
    const char *other_name;
};

/* Looks among `processes`, or among all but tapster if that is NULL. It opens none of the files. */
struct file_users find_file_users(struct arena *arena, const char *path, uint64_t inode,
                                  const pid_list *processes);
