#include "runtime/attach/return_pools.h"

#include "compiler/target/tracefs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define DEFINITIONS "kprobe_events"
#define GROUP "tapster/"

/* The lock keeps other runs from removing a definition before it is in use. */
static int lock_definitions(void) {
    int fd = tracefs_append(DEFINITIONS);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

static bool send_command(int fd, const char *command) {
    return write(fd, command, strlen(command)) > 0;
}

/* Returns 0 if it is not known. */
static uint64_t tracepoint_id(struct arena *arena, const char *name) {
    char text[32] = "";
    FILE *stream = tracefs_open(arena_printf(arena, "events/%s/id", name));
    if (!stream)
        return 0;
    bool was_read = fgets(text, sizeof text, stream);
    fclose(stream);
    return was_read ? strtoull(text, NULL, 10) : 0;
}

int attach_with_return_pool(struct attachments *attachments, const struct hook *hook, int program_fd) {
    struct arena *arena = &attachments->arena;
    const struct event *event = &hook->event;
    uint64_t tag;
    int fd = getrandom(&tag, sizeof tag, GRND_INSECURE) == sizeof tag ? lock_definitions() : -1;
    if (fd < 0)
        return -EACCES;
    const char *name = arena_printf(arena, GROUP "return_%" PRIx64, tag);
    const char *function = event->function.address ? arena_printf(arena, "%#" PRIx64, event->function.address)
                           : event->function.module
                               ? arena_printf(arena, "%s:%s", event->function.module, event->function.name)
                               : event->function.name;
    int error = -EINVAL;
    if (send_command(fd, arena_printf(arena, "r%u:%s %s\n", event->function.pool_calls, name, function))) {
        attachments->has_return_pools = true;
        struct perf_event_attr attributes = {.type = PERF_TYPE_TRACEPOINT,
                                             .config = tracepoint_id(arena, name)};
        if (attributes.config)
            error = link_perf_event(attachments, hook, program_fd, &attributes, -1, 0);
    }
    close(fd);
    return error;
}

/* The kernel refuses to remove a definition that is in use, such as one of another run's. */
void remove_return_pools(const struct attachments *attachments) {
    int fd = attachments->has_return_pools ? lock_definitions() : -1;
    if (fd < 0)
        return;
    struct arena arena = {0};
    VECTOR(const char *) commands = {0};
    FILE *stream = tracefs_open(DEFINITIONS);
    char *line = NULL;
    for (size_t size = 0; stream && getline(&line, &size, stream) > 0;) {
        const char *name = strchr(line, ':'); /* "r4096:tapster/return_1f vfs_read" */
        if (name && strncmp(name + 1, GROUP, strlen(GROUP)) == 0)
            vector_push(&arena, &commands, arena_printf(&arena, "-%.*s\n", (int)strcspn(name, " \n"), name));
    }
    free(line);
    if (stream)
        fclose(stream);
    vector_each (command, &commands)
        send_command(fd, *command);
    close(fd);
    arena_free(&arena);
}
