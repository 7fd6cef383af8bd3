#include "runtime/kernel/memory.h"

#include "compiler/base/arena.h"
#include "runtime/kernel/settings.h"

#include <mntent.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The two versions of cgroups differ only in names. */
static const struct hierarchy {
    const char *marker; /* in a line of /proc/self/cgroup, before the path */
    const char *file_system, *mount_option;
    const char *limits[2], *usage, *reclaimable;
} hierarchies[] = {
    {"0::", "cgroup2", NULL, {"memory.max", "memory.high"}, "memory.current", "inactive_file "},
    {":memory:",
     "cgroup",
     "memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     "total_inactive_file "},
};

static const char *mount_point(struct arena *arena, const struct hierarchy *hierarchy) {
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    const char *found = NULL;
    for (const struct mntent *mount; mounts && !found && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, hierarchy->file_system) == 0 &&
            (!hierarchy->mount_option || hasmntopt(mount, hierarchy->mount_option)))
            found = arena_printf(arena, "%s", mount->mnt_dir);
    if (mounts)
        endmntent(mounts);
    return found;
}

/* What follows the marker in the first line that has it, or NULL. */
static char *text_after(struct arena *arena, const char *path, const char *marker) {
    FILE *stream = fopen(path, "re");
    char *line = NULL, *found = NULL;
    size_t size = 0;
    while (stream && !found && getline(&line, &size, stream) > 0)
        if ((found = strstr(line, marker)))
            found = arena_strndup(arena, found + strlen(marker), strcspn(found + strlen(marker), "\n"));
    free(line);
    if (stream)
        fclose(stream);
    return found;
}

static size_t number_after(struct arena *arena, const char *path, const char *marker) {
    const char *text = text_after(arena, path, marker);
    return text ? strtoull(text, NULL, 10) : 0;
}

/* A limit of "max" reads as 0. */
static size_t free_in_cgroup(struct arena *arena, const struct hierarchy *hierarchy, const char *directory) {
    size_t limit = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(hierarchy->limits) && hierarchy->limits[i]; i++) {
        size_t own = kernel_setting(arena_printf(arena, "%s/%s", directory, hierarchy->limits[i]), 0);
        limit = own ? MIN(limit, own) : limit;
    }
    if (limit == SIZE_MAX)
        return limit;
    size_t used = kernel_setting(arena_printf(arena, "%s/%s", directory, hierarchy->usage), 0);
    used -= MIN(
        used, number_after(arena, arena_printf(arena, "%s/memory.stat", directory), hierarchy->reclaimable));
    return limit - MIN(limit, used);
}

struct free_memory find_free_memory(void) {
    struct arena arena = {0};
    size_t available = number_after(&arena, "/proc/meminfo", "MemAvailable:") * 1024;
    struct free_memory least = {available ? available : SIZE_MAX, false};
    for (const struct hierarchy *hierarchy = hierarchies; hierarchy < hierarchies + COUNT_OF(hierarchies);
         hierarchy++) {
        char *path = text_after(&arena, "/proc/self/cgroup", hierarchy->marker);
        const char *mount = path ? mount_point(&arena, hierarchy) : NULL;
        for (char *end = mount ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
            *end = '\0';
            size_t bytes = free_in_cgroup(&arena, hierarchy, arena_printf(&arena, "%s%s", mount, path));
            if (bytes < least.bytes)
                least = (struct free_memory){bytes, true};
        }
    }
    arena_free(&arena);
    return least;
}
