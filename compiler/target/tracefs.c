/* If tracefs is not mounted, we use a mount that is attached to no directory. No other process sees that
 * mount, and it goes away with its last descriptor. */
#include "compiler/target/tracefs.h"

#include "compiler/target/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

static int open_in_detached_mount(const char *file_system, const char *name, int flags) {
    int context = fsopen(file_system, FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int root = fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
                   ? fsmount(context, FSMOUNT_CLOEXEC, flags == O_RDONLY ? MOUNT_ATTR_RDONLY : 0)
                   : -1;
    close(context);
    if (root < 0)
        return -1;
    int fd = openat(root, name, flags | O_CLOEXEC);
    close(root);
    return fd;
}

static int open_kernel_file(const char *file_system, const char *usual_mount, const char *name, int flags) {
    char path[128];
    snprintf(path, sizeof path, "%s/%s", usual_mount, name);
    int fd = open(path, flags | O_CLOEXEC);
    return fd < 0 ? open_in_detached_mount(file_system, name, flags) : fd;
}

static FILE *stream_of(int fd) {
    return fd < 0 ? NULL : fdopen(fd, "r");
}

FILE *tracefs_open(const char *name) {
    return stream_of(open_kernel_file("tracefs", "/sys/kernel/tracing", name, O_RDONLY));
}

int tracefs_append(const char *name) {
    return open_kernel_file("tracefs", "/sys/kernel/tracing", name, O_WRONLY | O_APPEND);
}

FILE *debugfs_open(const char *name) {
    return stream_of(open_kernel_file("debugfs", "/sys/kernel/debug", name, O_RDONLY));
}

static void read_systems(struct target *target) {
    FILE *stream = tracefs_open("available_events");
    if (!stream)
        return;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stream) > 0) {
        char *system = arena_strndup(target->arena, line, strcspn(line, "\n"));
        char *colon = strchr(system, ':');
        if (!colon)
            continue;
        *colon = '\0';
        /* Events that users define come last, and may reuse a name. */
        if (!dictionary_get(&target->tracepoint_systems, colon + 1))
            dictionary_put(target->arena, &target->tracepoint_systems, colon + 1, system);
    }
    free(line);
    fclose(stream);
}

const char *target_tracepoint_system(struct target *target, const char *name) {
    if (!target->tracepoint_systems_read) {
        target->tracepoint_systems_read = true;
        read_systems(target);
    }
    if (!target->tracepoint_systems.count)
        return NULL;
    const char *system = dictionary_get(&target->tracepoint_systems, name);
    return system ? system : "";
}
