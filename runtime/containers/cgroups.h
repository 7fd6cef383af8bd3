/* Reads the tree of cgroup v2. A "directory" is a cgroup's place in the file system, and a "path" is its
 * place under the tree's mount point. */
#pragma once

#include "compiler/base/options.h"

/* Where tapster can see the largest part of the tree. Returns NULL and sets `why` if it is not mounted. */
const char *cgroup_mount_point(struct arena *arena, const char **why);
/* Whether the mount point shows the whole tree, and not just a container's part of it. */
bool is_root_cgroup(const char *directory);
/* The paths of all cgroups under the mount point. A parent comes before its children. */
string_list list_cgroups(struct arena *arena, const char *mount_point);

/* Returns 0 if the directory is not a cgroup of version 2. A cgroup that is made again gets a new id. */
uint64_t cgroup_id_of(const char *directory);
/* Sets the fields of `cgroup` that follow from its directory. Returns NULL, or why that failed. */
const char *read_cgroup(struct arena *arena, struct target_cgroup *cgroup);
/* The processes of a cgroup and of those below it, as far as tapster's pid namespace shows them. */
pid_list cgroup_processes(struct arena *arena, const char *directory);
/* The value of a line such as "populated 1" in one of the cgroup's files, or -1. */
int64_t cgroup_figure(const char *directory, const char *file, const char *key);
