#include "runtime/kernel/file_users.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
    struct arena *arena;
    const char *path;
    uint64_t inode;
    struct file_users users;
};

/* The line is "start-end r-xp offset device inode /name". The device is not compared, since on btrfs and
 * overlayfs it differs from the one that stat gives. */
static void read_mapping(struct search *search, int pid, char *line) {
    enum {
        INODE_FIELD = 4
    };
    char *name = strchr(line, '/'), *fields[INODE_FIELD + 1];
    for (size_t i = 0; i <= INODE_FIELD; i++)
        fields[i] = strsep(&line, " ");
    if (!name || !fields[INODE_FIELD] || !strchr(fields[1], 'x'))
        return;
    name[strcspn(name, "\n")] = '\0';
    char *deleted = strstr(name, " (deleted)");
    if (deleted)
        *deleted = '\0';

    struct file_users *users = &search->users;
    if (strtoull(fields[INODE_FIELD], NULL, 10) == search->inode) {
        users->of_file = pid;
    } else if (deleted && strcmp(name, search->path) == 0) {
        users->of_deleted_copy = users->of_deleted_copy ? users->of_deleted_copy : pid;
    } else if (!deleted && !users->of_other_copy && strcmp(basename(name), basename(search->path)) == 0) {
        users->of_other_copy = pid;
        users->other_name = arena_strdup(search->arena, name);
    }
}

static void read_mappings(struct search *search, int pid) {
    FILE *stream = fopen(arena_printf(search->arena, "/proc/%d/maps", pid), "re");
    if (!stream)
        return;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) > 0;)
        read_mapping(search, pid, line);
    free(line);
    fclose(stream);
}

struct file_users find_file_users(struct arena *arena, const char *path, uint64_t inode,
                                  const pid_list *processes) {
    struct search search = {.arena = arena, .path = path, .inode = inode};
    if (processes) {
        vector_each (pid, processes)
            read_mappings(&search, *pid);
        return search.users;
    }
    process_table table = read_process_table(arena);
    vector_each (process, &table)
        if (process->pid != getpid())
            read_mappings(&search, process->pid);
    return search.users;
}
