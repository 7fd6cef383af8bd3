/* Reads what container runtimes have written about their containers. No daemon is asked, as it may be the
 * thing that hangs. The files may be damaged or half written, and are then ignored. */
#pragma once

#include "compiler/base/vector.h"

#include <stdbool.h>

struct container {
    const char *id;
    string_list names; /* the first is the one to show; empty if only the id is known */
    const char *path;  /* of its cgroup, under the mount point; NULL if unknown */
    bool is_unit;      /* of systemd; the id is then the unit's name */
};

typedef VECTOR(struct container) container_list;

/* Several records may describe one container. jansson must be loaded. */
container_list read_state_files(struct arena *arena);
