#include "runtime/containers/cgroups.h"

#include "runtime/kernel/processes.h"

#include <bpf/bpf.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    ROOT_CGROUP_ID = 1,
    MOST_LEVELS = 256,
};

uint64_t cgroup_id_of(const char *directory) {
    struct statfs system;
    struct stat status;
    bool is_cgroup = statfs(directory, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC &&
                     stat(directory, &status) == 0 && S_ISDIR(status.st_mode);
    return is_cgroup ? status.st_ino : 0;
}

bool is_root_cgroup(const char *directory) {
    return cgroup_id_of(directory) == ROOT_CGROUP_ID;
}

const char *cgroup_mount_point(struct arena *arena, const char **why) {
    string_list places = {0};
    bool has_version_1 = false;
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        has_version_1 |= strcmp(mount->mnt_type, "cgroup") == 0;
        if (strcmp(mount->mnt_type, "cgroup2") == 0 && cgroup_id_of(mount->mnt_dir))
            vector_push(arena, &places, arena_strdup(arena, mount->mnt_dir));
    }
    if (mounts)
        endmntent(mounts);
    vector_each (place, &places)
        if (is_root_cgroup(*place))
            return *place;
    /* A container that shares the host's pid namespace can see the host's mounts through its init. */
    static const char of_host[] = "/proc/1/root/sys/fs/cgroup";
    if (is_root_cgroup(of_host))
        return of_host;
    *why = has_version_1 ? "this host has only cgroup v1, and the kernel's filter needs cgroup v2; trace the "
                           "container's first process and its descendants with -x instead"
                         : "no cgroup v2 file system is mounted; run mount -t cgroup2 none /sys/fs/cgroup";
    return places.count ? places.items[0] : NULL;
}

string_list list_cgroups(struct arena *arena, const char *mount_point) {
    string_list paths = {0};
    vector_push(arena, &paths, "");
    for (size_t i = 0; i < paths.count; i++) {
        DIR *directory = opendir(arena_printf(arena, "%s%s", mount_point, paths.items[i]));
        for (const struct dirent *entry; directory && (entry = readdir(directory));)
            if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
                strcmp(entry->d_name, "..") != 0)
                vector_push(arena, &paths, arena_printf(arena, "%s/%s", paths.items[i], entry->d_name));
        if (directory)
            closedir(directory);
    }
    return paths;
}

/* Adds the processes of the ids in a file. Returns false if the file cannot be read. */
static bool add_listed(struct arena *arena, const char *file, bool lists_threads, pid_list *pids) {
    FILE *stream = fopen(file, "re");
    if (!stream)
        return false;
    for (char line[32]; fgets(line, sizeof line, stream);) {
        int id = (int)strtol(line, NULL, 10);
        int pid = lists_threads && id ? process_of_thread(id) : id;
        if (pid) /* a process outside tapster's pid namespace is listed as 0 */
            vector_push(arena, pids, pid);
    }
    bool is_read = !ferror(stream);
    fclose(stream);
    return is_read;
}

static int compare_pids(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

pid_list cgroup_processes(struct arena *arena, const char *directory) {
    pid_list all = {0}, distinct = {0};
    string_list paths = list_cgroups(arena, directory);
    /* A threaded cgroup lists only threads. */
    vector_each (path, &paths)
        if (!add_listed(arena, arena_printf(arena, "%s%s/cgroup.procs", directory, *path), false, &all))
            add_listed(arena, arena_printf(arena, "%s%s/cgroup.threads", directory, *path), true, &all);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_pids);
    vector_each (pid, &all)
        if (!distinct.count || vector_last(&distinct) != *pid)
            vector_push(arena, &distinct, *pid);
    return distinct;
}

int64_t cgroup_figure(const char *directory, const char *file, const char *key) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/%s", directory, file);
    FILE *stream = fopen(line, "re");
    int64_t value = -1;
    while (stream && fgets(line, sizeof line, stream))
        if (strncmp(line, key, strlen(key)) == 0 && line[strlen(key)] == ' ')
            value = strtoll(line + strlen(key), NULL, 10);
    if (stream)
        fclose(stream);
    return value;
}

static bool has_controller(struct arena *arena, const char *directory, const char *name) {
    char line[256] = "";
    FILE *stream = fopen(arena_printf(arena, "%s/cgroup.controllers", directory), "re");
    char *rest = stream ? fgets(line, sizeof line, stream) : NULL;
    if (stream)
        fclose(stream);
    while (rest)
        if (strcmp(strsep(&rest, " \n"), name) == 0)
            return true;
    return false;
}

/* A cgroup namespace hides how deep its root lies. That root is an ancestor of tapster's own cgroup, so this
 * asks the kernel for each of those ancestors. Returns the level, or a negative errno value. */
static int level_of_own_ancestor(uint64_t id) {
    const struct bpf_insn code[] = {
        {.code = BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_1},
        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_current_ancestor_cgroup_id},
        {.code = BPF_JMP | BPF_EXIT},
    };
    int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "tapster_level", "GPL", code, COUNT_OF(code), NULL);
    if (fd < 0)
        return fd;
    int found = -ENOENT;
    for (uint64_t level = 0; level < MOST_LEVELS && found < 0; level++) {
        LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &level, .ctx_size_in = sizeof level);
        if (bpf_prog_test_run_opts(fd, &run) == 0 && run.retval == (uint32_t)id)
            found = (int)level;
    }
    close(fd);
    return found;
}

/* Returns how far the cgroup lies below the root of the whole tree, or a negative errno value. */
static int level_of(struct arena *arena, const char *directory) {
    int levels = 0;
    for (; cgroup_id_of(arena_printf(arena, "%s/..", directory)) && levels < MOST_LEVELS; levels++)
        directory = arena_printf(arena, "%s/..", directory);
    int top = is_root_cgroup(directory) ? 0 : level_of_own_ancestor(cgroup_id_of(directory));
    return top < 0 ? top : top + levels;
}

const char *read_cgroup(struct arena *arena, struct target_cgroup *cgroup) {
    int level = level_of(arena, cgroup->directory);
    if (level == -ENOENT)
        return "only a part of the cgroup tree is mounted here, and tapster is not in it; mount the whole "
               "tree";
    if (level < 0)
        return arena_printf(arena, "cannot ask the kernel about the cgroup: %s", strerror(-level));
    cgroup->id = cgroup_id_of(cgroup->directory);
    cgroup->level = (unsigned)level;
    cgroup->has_io_controller = has_controller(arena, cgroup->directory, "io");
    cgroup->pids = cgroup_processes(arena, cgroup->directory);
    return cgroup->id ? NULL : "the cgroup has been removed";
}
