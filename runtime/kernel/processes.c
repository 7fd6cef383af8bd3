#include "runtime/kernel/processes.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* Of /proc/PID/stat, as proc(5) numbers them. */
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    THREADS_FIELD = 20,
    START_FIELD = 22,
    LONGEST_TEXT = 1024,
};

/* Reads the start of a file in /proc/PID. */
static bool read_text(int pid, const char *file, char text[LONGEST_TEXT]) {
    snprintf(text, LONGEST_TEXT, "/proc/%d/%s", pid, file);
    FILE *stream = fopen(text, "re");
    if (!stream)
        return false;
    text[fread(text, 1, LONGEST_TEXT - 1, stream)] = '\0';
    fclose(stream);
    return true;
}

bool read_process_entry(int pid, struct process_entry *entry) {
    char text[LONGEST_TEXT];
    /* The name is in parentheses, and may hold any character. */
    char *name = read_text(pid, "stat", text) ? strchr(text, '(') : NULL;
    char *rest = name ? strrchr(name, ')') : NULL;
    if (!rest)
        return false;
    *entry = (struct process_entry){.pid = pid};
    memcpy(entry->name, name + 1, MIN((size_t)(rest - name - 1), sizeof entry->name - 1));
    strsep(&rest, " ");
    bool is_zombie = rest && *rest == 'Z';
    entry->is_uninterruptible = rest && *rest == 'D';
    for (int field = STATE_FIELD; rest && field <= START_FIELD; field++) {
        uint64_t value = strtoull(strsep(&rest, " "), NULL, 10);
        if (field == PARENT_FIELD)
            entry->parent = (int)value;
        if (field == THREADS_FIELD)
            entry->has_exited = is_zombie && value <= 1;
        entry->start_ticks = value;
    }
    return true;
}

int process_of_thread(int thread) {
    char text[LONGEST_TEXT];
    const char *line = read_text(thread, "status", text) ? strstr(text, "\nTgid:") : NULL;
    return line ? (int)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

static int compare_ids(const void *left, const void *right) {
    return ((const struct process_entry *)left)->pid - ((const struct process_entry *)right)->pid;
}

static int compare_numbers(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static pid_list list_ids(struct arena *arena, const char *path) {
    pid_list ids = {0};
    DIR *directory = opendir(path);
    for (const struct dirent *file; directory && (file = readdir(directory));) {
        int id = (int)strtol(file->d_name, NULL, 10);
        if (id > 0)
            vector_push(arena, &ids, id);
    }
    if (directory)
        closedir(directory);
    if (ids.count)
        qsort(ids.items, ids.count, sizeof *ids.items, compare_numbers);
    return ids;
}

pid_list list_processes(struct arena *arena) {
    return list_ids(arena, "/proc");
}

pid_list list_threads(struct arena *arena, int pid) {
    return list_ids(arena, arena_printf(arena, "/proc/%d/task", pid));
}

bool has_uninterruptible_thread(struct arena *arena, int pid) {
    pid_list threads = list_threads(arena, pid);
    struct process_entry entry;
    vector_each (thread, &threads)
        if (read_process_entry(*thread, &entry) && entry.is_uninterruptible)
            return true;
    return false;
}

process_table read_process_table(struct arena *arena) {
    process_table table = {0};
    pid_list ids = list_processes(arena);
    vector_each (id, &ids) {
        struct process_entry entry;
        if (read_process_entry(*id, &entry))
            vector_push(arena, &table, entry);
    }
    return table;
}

/* Returns table->count if the process is not there. */
static size_t index_of(const process_table *table, int pid) {
    const struct process_entry key = {.pid = pid};
    const struct process_entry *found =
        table->count ? bsearch(&key, table->items, table->count, sizeof key, compare_ids) : NULL;
    return found ? (size_t)(found - table->items) : table->count;
}

enum membership {
    UNDECIDED,
    STRANGER,
    MEMBER,
};

/* Walks up to an ancestor that is already decided, and gives its verdict to the processes on the way. Marking
 * them during the walk ends any cycle, which a reused id can make. */
static void decide(const process_table *table, enum membership *memberships, size_t first) {
    size_t top = first, steps = 0;
    for (; memberships[top] == UNDECIDED; top = index_of(table, table->items[top].parent), steps++)
        memberships[top] = STRANGER;
    for (size_t at = first; steps--; at = index_of(table, table->items[at].parent))
        memberships[at] = memberships[top];
}

pid_list find_descendants(struct arena *arena, const pid_list *roots) {
    struct arena scratch = {0};
    process_table table = read_process_table(&scratch);
    enum membership *memberships = arena_array(&scratch, enum membership, table.count + 1);
    bool *is_left_out = arena_array(&scratch, bool, table.count + 1);
    is_left_out[table.count] = true;
    for (size_t at = index_of(&table, getpid()); !is_left_out[at];
         at = index_of(&table, table.items[at].parent))
        is_left_out[at] = true;
    memberships[index_of(&table, getpid())] = STRANGER;
    vector_each (root, roots) {
        memberships[index_of(&table, *root)] = MEMBER;
        is_left_out[index_of(&table, *root)] = false;
    }
    memberships[table.count] = STRANGER;

    pid_list members = {0};
    for (size_t at = 0; at < table.count; at++) {
        decide(&table, memberships, at);
        if (memberships[at] == MEMBER && !is_left_out[at])
            vector_push(arena, &members, table.items[at].pid);
    }
    arena_free(&scratch);
    return members;
}

int oldest_process(const pid_list *pids) {
    struct process_entry oldest = {0}, entry;
    vector_each (pid, pids)
        if (read_process_entry(*pid, &entry) &&
            (!oldest.pid || entry.start_ticks < oldest.start_ticks ||
             (entry.start_ticks == oldest.start_ticks && entry.pid < oldest.pid)))
            oldest = entry;
    return oldest.pid || !pids->count ? oldest.pid : pids->items[0];
}
