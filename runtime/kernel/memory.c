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
    const char *limits[2], *usage; /* the first limit is the hard one */
    const char *idle_cache, *active_cache;
} hierarchies[] = {
    {"0::",
     "cgroup2",
     NULL,
     {"memory.max", "memory.high"},
     "memory.current",
     "inactive_file ",
     "active_file "},
    {":memory:",
     "cgroup",
     "memory",
     {"memory.limit_in_bytes"},
     "memory.usage_in_bytes",
     "total_inactive_file ",
     "total_active_file "},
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

/* The number in the line that starts with the name, or 0. */
static size_t statistic(const char *path, const char *name) {
    FILE *stream = fopen(path, "re");
    char line[128];
    size_t value = 0;
    while (stream && fgets(line, sizeof line, stream))
        if (strncmp(line, name, strlen(name)) == 0)
            value = strtoull(line + strlen(name), NULL, 10);
    if (stream)
        fclose(stream);
    return value;
}

static size_t less(size_t amount, size_t taken) {
    return amount - MIN(amount, taken);
}

/* A limit of "max" reads as 0. */
static void consider_cgroup(struct arena *arena, const struct hierarchy *hierarchy, const char *directory,
                            struct free_memory *least) {
    size_t limits[COUNT_OF(hierarchy->limits)];
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *file = hierarchy->limits[i];
        size_t own = file ? kernel_setting(arena_printf(arena, "%s/%s", directory, file), 0) : 0;
        limits[i] = own ? own : SIZE_MAX;
    }
    size_t limit = MIN(limits[0], limits[1]);
    if (limit == SIZE_MAX)
        return;
    const char *statistics = arena_printf(arena, "%s/memory.stat", directory);
    size_t used = less(kernel_setting(arena_printf(arena, "%s/%s", directory, hierarchy->usage), 0),
                       statistic(statistics, hierarchy->idle_cache));
    if (less(limit, used) < least->bytes) {
        least->bytes = less(limit, used);
        least->is_of_cgroup = true;
    }
    size_t room = less(limits[0], less(used, statistic(statistics, hierarchy->active_cache)));
    if (limits[0] != SIZE_MAX && room < least->cgroup_room) {
        least->cgroup_room = room;
        least->cgroup_limit = limits[0];
    }
}

struct free_memory find_free_memory(void) {
    struct arena arena = {0};
    size_t available = statistic("/proc/meminfo", "MemAvailable:") * 1024;
    struct free_memory least = {available ? available : SIZE_MAX, false, SIZE_MAX, SIZE_MAX};
    for (const struct hierarchy *hierarchy = hierarchies; hierarchy < hierarchies + COUNT_OF(hierarchies);
         hierarchy++) {
        char *path = text_after(&arena, "/proc/self/cgroup", hierarchy->marker);
        const char *mount = path ? mount_point(&arena, hierarchy) : NULL;
        for (char *end = mount ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
            *end = '\0';
            consider_cgroup(&arena, hierarchy, arena_printf(&arena, "%s%s", mount, path), &least);
        }
    }
    arena_free(&arena);
    return least;
}
