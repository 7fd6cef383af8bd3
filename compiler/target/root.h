/* The root directory in which the paths of programs are looked up, if it is not tapster's own: a container's,
 * or that of --sysroot. Like the working directory, it is a setting of the whole process.
 *
 * The directory stays open, so its files can still be read after the container has exited. */
#pragma once

#include "compiler/base/arena.h"

#include <stdbool.h>

/* NULL means tapster's own. Returns 0 or a negative errno value. */
int use_root(const char *directory);
bool has_other_root(void);

/* Whether a script's name for a program is looked up in the other root. Names such as ./server and
 * /proc/1/root/bin/sh keep their usual meaning. */
bool is_meant_in_root(const char *name);

struct rooted_file {
    const char *name; /* within the root, without symbolic links; NULL if there is no such file */
    const char *path; /* by which tapster can open it */
};

/* Follows symbolic links as a process with that root would. Finds nothing unless there is another root. */
struct rooted_file find_in_root(struct arena *arena, const char *name);
/* What to put before a name to reach the file, if the name has no absolute symbolic link in it. */
const char *root_prefix(struct arena *arena);
