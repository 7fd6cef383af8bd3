/* Finds containers by joining the names of cgroups with the runtimes' state files. */
#pragma once

#include "compiler/base/diagnostics.h"
#include "runtime/containers/state_files.h"

/* Lists each container once, and the units of systemd. The path is NULL for a container that has no cgroup
 * now. Returns an empty list after reporting that jansson is missing. */
container_list list_containers(struct arena *arena, struct diagnostics *diagnostics, const char *mount_point);

/* Returns the best matches for a name, an id or the start of an id. Running containers come before units,
 * and those before containers that have stopped. */
container_list match_containers(struct arena *arena, const container_list *all, const char *wanted);

/* The container's name, or the start of its id if it has none. */
const char *container_label(struct arena *arena, const struct container *container);

/* For struct options: the running containers, as "NAME=ID NAME=ID" with the ids of their cgroups. */
const char *name_running_containers(struct arena *arena, struct diagnostics *diagnostics);
