/* Finds the files that a script means by a program's name, a process id or a library. */
#include "compiler/arch/machine.h"
#include "compiler/base/command.h"
#include "compiler/base/same_file.h"
#include "compiler/target/executable.h"
#include "compiler/target/image.h"
#include "compiler/target/root_search.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DELETED " (deleted)"

/* Returns the real path, or `path` itself if it cannot be resolved. `path` is also kept if the real path
 * names a different file, as can happen with a symbolic link such as /proc/PID/root. */
static const char *resolved_path(struct arena *arena, const char *path) {
    char resolved[PATH_MAX];
    bool is_same = realpath(path, resolved) && is_same_file(path, resolved);
    return arena_strdup(arena, is_same ? resolved : path);
}

struct image *target_open_file(struct target *target, const char *path, const char **why) {
    path = resolved_path(target->arena, path);
    return target_open_mapped(target, &(struct mapped_file){.name = path, .path = path}, why);
}

static struct image *open_rooted(struct target *target, struct rooted_file file, const char *wanted,
                                 const char **why) {
    if (file.name)
        return target_open_mapped(target, &(struct mapped_file){.name = file.name, .path = file.path}, why);
    *why = arena_printf(target->arena,
                        "there is no '%s' in the target's root directory; --sysroot=/ means "
                        "tapster's own",
                        wanted);
    return NULL;
}

struct image *target_open_named(struct target *target, const char *path, const char **why) {
    return *path == '/' && is_meant_in_root(path)
               ? open_rooted(target, find_in_root(target->arena, path), path, why)
               : target_open_file(target, path, why);
}

pid_list processes_to_search(const struct options *options) {
    bool is_container = !options->target_pid && options->cgroup.main_pid && has_other_root();
    return is_container ? options->cgroup.pids : options->target_pids;
}

/* `link` is a symbolic link under /proc to the file called `name`. If both lead to the same file, the name is
 * used as the path, since it outlasts the process and debuginfo may lie beside it. The same goes
 * for that name in the other root. */
static struct mapped_file name_and_path(struct arena *arena, const char *name, const char *link) {
    size_t length = strlen(name);
    if (length > strlen(DELETED) && strcmp(name + length - strlen(DELETED), DELETED) == 0)
        length -= strlen(DELETED);
    name = arena_strndup(arena, name, length);
    struct stat named, linked;
    bool differs =
        stat(name, &named) != 0 ||
        (stat(link, &linked) == 0 && (named.st_dev != linked.st_dev || named.st_ino != linked.st_ino));
    const char *in_root = differs ? find_in_root(arena, name).path : NULL;
    if (in_root && is_same_file(in_root, link))
        link = in_root;
    return (struct mapped_file){.name = name, .path = differs ? link : name};
}

struct image *target_program_of_process(struct target *target, int pid, const char **why) {
    struct arena *arena = target->arena;
    const char *link = arena_printf(arena, "/proc/%d/exe", pid);
    char name[PATH_MAX] = "";
    if (readlink(link, name, sizeof name - 1) < 0) {
        *why = errno == ENOENT
                   ? arena_printf(arena, "no process with the id %d is running a program", pid)
                   : arena_printf(arena, "cannot see what process %d runs: %s", pid, strerror(errno));
        return NULL;
    }
    struct mapped_file file = name_and_path(arena, name, link);
    return target_open_mapped(target, &file, why);
}

mapped_file_list target_process_files(struct target *target, int pid) {
    struct arena *arena = target->arena;
    const char *maps = arena_printf(arena, "/proc/%d/maps", pid);
    mapped_file_list *files = target_memory(target, maps, sizeof *files);
    FILE *stream = files->count ? NULL : fopen(maps, "re");
    if (!stream)
        return *files;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) > 0;) {
        /* "start-end r-xp offset device inode /name" */
        char *at, *name = strchr(line, '/');
        uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        if (!name || at[strlen(" r-")] != 'x')
            continue;
        name[strcspn(name, "\n")] = '\0';
        struct mapped_file file =
            name_and_path(arena, name, arena_printf(arena, "/proc/%d/map_files/%lx-%lx", pid, start, end));
        file.start = start;
        file.end = end;
        file.offset = strtoull(at + strlen(" r-xp"), NULL, 16);
        vector_push(arena, files, file);
    }
    free(line);
    fclose(stream);
    return *files;
}

/* Whether the program names an audit library, which the dynamic linker would run even with --list. */
static bool names_auditor(Elf *elf) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_DYNAMIC)
            continue;
        Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
        GElf_Dyn entry;
        for (int j = 0; gelf_getdyn(data, j, &entry); j++)
            if (entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT)
                return true;
    }
    return false;
}

/* Starts the system's own dynamic linker with --list, so that none of the program's code runs. */
static FILE *start_listing(const char *program, pid_t *child) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const char *words[] = {DYNAMIC_LINKER, "--list", program, NULL};
    int error = posix_spawn(child, words[0], &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    return error ? NULL : fdopen(ends[0], "r");
}

mapped_file_list image_needed_libraries(struct image *program) {
    struct arena *arena = program->target->arena;
    mapped_file_list *files =
        target_memory(program->target, arena_printf(arena, "needed by %p", (void *)program), sizeof *files);
    if (!files->count && has_other_root() &&
        strncmp(program->executable->path, "/proc/", strlen("/proc/")) == 0)
        return *files = libraries_in_root(program);
    pid_t child;
    FILE *stream = files->count || names_auditor(program->executable->elf)
                       ? NULL
                       : start_listing(program->executable->path, &child);
    if (!stream)
        return *files;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stream) > 0;) {
        /* "libc.so.6 => /lib/libc.so.6 (0x7f...)" */
        char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
        char *path = arrow ? arrow + strlen(" => ") : strchr(line, '/');
        if (!path || !end || end <= path)
            continue;
        const char *name = arena_strndup(arena, path, end - 1 - path);
        vector_push(arena, files, (struct mapped_file){.name = name, .path = resolved_path(arena, name)});
    }
    free(line);
    fclose(stream);
    waitpid(child, NULL, 0);
    return *files;
}

/* The interpreter that a line such as "#!/bin/sh" or "#!/usr/bin/env python3" names, or NULL. It may
 * still have to be looked up in $PATH. */
static const char *interpreter_of(struct arena *arena, const char *path) {
    char line[256] = "", *rest;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    bool is_script = pread(fd, line, sizeof line - 1, 0) > 2 && strncmp(line, "#!", 2) == 0;
    close(fd);
    line[strcspn(line, "\n")] = '\0';
    const char *word = is_script ? strtok_r(line + 2, " \t", &rest) : NULL;
    if (!word || strcmp(basename(word), "env") != 0)
        return word ? arena_strdup(arena, word) : NULL;
    while ((word = strtok_r(NULL, " \t", &rest)) && (word[0] == '-' || strchr(word, '=')))
        continue;
    return word ? arena_strdup(arena, word) : NULL;
}

static const struct mapped_file *file_of_process(struct target *target, int pid, const char *name,
                                                 const char *path) {
    mapped_file_list files = pid ? target_process_files(target, pid) : (mapped_file_list){0};
    vector_each (file, &files)
        if (strcmp(file->name, path) == 0 || strcmp(file->name, name) == 0 ||
            strcmp(basename(file->name), name) == 0)
            return file;
    return NULL;
}

static const struct mapped_file *running_file(struct target *target, const char *name, const char *path) {
    const struct mapped_file *running = file_of_process(target, target->options->target_pid, name, path);
    pid_list pids = processes_to_search(target->options);
    vector_each (pid, &pids)
        running = running ? running : file_of_process(target, *pid, name, path);
    return running;
}

static struct image *find_rooted_program(struct target *target, const char *name, const char **why) {
    struct rooted_file file = find_program_in_root(target, name);
    const struct mapped_file *running = running_file(target, name, file.name ? file.name : name);
    if (running)
        return target_open_mapped(target, running, why);
    const char *interpreter = file.name ? interpreter_of(target->arena, file.path) : NULL;
    return interpreter ? open_rooted(target, find_program_in_root(target, interpreter), interpreter, why)
                       : open_rooted(target, file, name, why);
}

static struct image *find_by_name(struct target *target, const char *name, const char **why) {
    if (is_meant_in_root(name))
        return find_rooted_program(target, name, why);
    struct arena *arena = target->arena;
    const char *found = strchr(name, '/') ? name : find_program(arena, name);
    const char *path = resolved_path(arena, found ? found : name);
    const struct mapped_file *running = running_file(target, name, path);
    if (running)
        return target_open_mapped(target, running, why);
    if (!found && access(name, F_OK) != 0) {
        *why = arena_printf(arena, "there is no program '%s' in $PATH%s", name,
                            is_named_like_library(name)
                                ? ", and no such library in the system's directories; give its path, or "
                                  "process.library(\"NAME\") with -c or -x"
                                : "");
        return NULL;
    }
    const char *interpreter = interpreter_of(arena, path);
    if (interpreter && !strchr(interpreter, '/'))
        interpreter = find_program(arena, interpreter);
    return target_open_file(target, interpreter ? interpreter : path, why);
}

struct image *target_find_program(struct target *target, const char *name, const char **why) {
    struct image *image = find_by_name(target, name, why);
    const char *library = image ? NULL : find_library(target, name);
    if (!library)
        return image;
    *why = NULL;
    return find_by_name(target, library, why);
}
