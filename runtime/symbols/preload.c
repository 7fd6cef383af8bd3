/* Reads files before any probe fires. When a handler reaches a file that is not read yet, user space can
 * complete the stack or the name later. But a handler that compares the name needs it at once. */
#include "compiler/base/dictionary.h"
#include "compiler/target/executable.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/processes.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/languages.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SHELL_SEPARATORS " \t\n;|&()<>'\"`"
/* The time allowed for reading the files of many processes, most of which no handler will see. */
#define SYSTEM_BUDGET_NS (250 * NS_PER_MS)

enum {
    MOST_COMMAND_WORDS = 64
};

struct preloading {
    struct symbols *symbols;
    struct target *target;
    struct dictionary done; /* paths of programs */
};

/* Reads a program and its libraries. `image` may be NULL. */
static void preload_image(struct preloading *preloading, struct image *image) {
    const char *path = image ? image_executable(image)->path : NULL;
    if (!path || dictionary_get(&preloading->done, path))
        return;
    dictionary_put(preloading->symbols->arena, &preloading->done, path, image);
    struct symbols *symbols = preloading->symbols;
    VECTOR(word) numbers = {0};
    vector_push(symbols->arena, &numbers, adopt_unread_file(symbols, path, image_name(image), 0));
    mapped_file_list libraries = image_needed_libraries(image);
    vector_each (library, &libraries)
        vector_push(symbols->arena, &numbers, adopt_unread_file(symbols, library->path, library->path, 0));
    make_files_ready(symbols, numbers.items, numbers.count);
}

/* Any word may be a program that the command runs, as in "env X=1 nice server". */
static void preload_command(struct preloading *preloading, const char *command) {
    char *rest = arena_strdup(preloading->symbols->arena, command);
    for (int count = 0; count < MOST_COMMAND_WORDS && rest; count++) {
        const char *name = strsep(&rest, SHELL_SEPARATORS);
        const char *why;
        if (*name && (!strchr(name, '/') || access(name, X_OK) == 0))
            preload_image(preloading, target_find_program(preloading->target, name, &why));
    }
}

/* Reads the files that a process has mapped. For the target, it also records the mappings. */
static void preload_process(struct preloading *preloading, int pid, bool is_target) {
    mapped_file_list files = target_process_files(preloading->target, pid);
    VECTOR(word) numbers = {0};
    vector_each (file, &files) {
        word number = adopt_unread_file(preloading->symbols, file->path, file->name, pid);
        vector_push(preloading->symbols->arena, &numbers, number);
        if (number && is_target)
            add_mapping(preloading->symbols, 0, pid,
                        (struct user_mapping){file->start, file->end, FILE_ADDRESS(number, file->offset),
                                              true, MAPPING_OF_FILE});
    }
    make_files_ready(preloading->symbols, numbers.items, numbers.count);
}

static void preload_system(struct preloading *preloading) {
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + SYSTEM_BUDGET_NS;
    glob_t found;
    if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = found.gl_pathc; i-- && clock_ns(CLOCK_MONOTONIC) < deadline_ns;)
        preload_process(preloading, (int)strtol(basename(found.gl_pathv[i]), NULL, 10), false);
    globfree(&found);
}

/* Native frames can be unwound later, from a copy of the stack, but an interpreter's frames must be read at
 * once. So the interpreters that are running are looked for, by the names of their programs. */
static void preload_interpreters(struct preloading *preloading) {
    struct arena *arena = preloading->symbols->arena;
    pid_list processes = list_processes(arena);
    vector_each (pid, &processes) {
        char link[sizeof "/proc/-2147483648/exe"], path[PATH_MAX];
        struct stat status;
        snprintf(link, sizeof link, "/proc/%d/exe", *pid);
        ssize_t length = readlink(link, path, sizeof path - 1);
        path[MAX(0, length)] = '\0';
        if (!is_named_like_interpreter(path) || stat(link, &status) != 0)
            continue;
        char *identity = arena_printf(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
        /* Reading the mappings of a process that hangs with their lock taken would hang tapster too. */
        if (dictionary_get(&preloading->done, identity) || has_uninterruptible_thread(arena, *pid))
            continue;
        dictionary_put(arena, &preloading->done, identity, identity);
        mapped_file_list files = target_process_files(preloading->target, *pid);
        vector_each (file, &files)
            if (is_named_like_interpreter(file->name))
                adopt_unread_file(preloading->symbols, file->path, file->name, *pid);
    }
}

void preload_files(struct symbols *symbols, const struct options *options) {
    const struct program *program = symbols->program;
    struct preloading preloading = {symbols, program->target, {0}};
    if (!(symbols->needs & (NEED_ANY_TABLE | NEED_OLD_MAPPINGS)))
        return;
    const char *why;
    pid_list family =
        options->target_pid ? find_descendants(symbols->arena, &options->target_pids) : options->cgroup.pids;
    int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + SYSTEM_BUDGET_NS;
    vector_each (pid, &family)
        if (*pid == options->target_pid || *pid == options->cgroup.main_pid ||
            clock_ns(CLOCK_MONOTONIC) < deadline_ns)
            preload_process(&preloading, *pid, true);
    if (!(symbols->needs & NEED_ANY_TABLE))
        return;
    if (options->command && !options->cgroup.main_pid)
        preload_command(&preloading, options->command);
    vector_each (path, &options->named_modules)
        preload_image(&preloading, target_open_named(program->target, *path, &why));
    const char *last_path = NULL;
    vector_each (hook, &program->hooks)
        if ((hook->event.kind == EVENT_UPROBE || hook->event.kind == EVENT_URETPROBE) &&
            hook->event.uprobe.path != last_path)
            preload_image(&preloading,
                          target_open_file(program->target, last_path = hook->event.uprobe.path, &why));

    bool has_target = options->command || options->target_pid || options->cgroup.id;
    bool reads_system = !has_target && !last_path && !(symbols->needs & NEED_LINE_TABLES);
    if (symbols->needs & (NEED_TABLES_AHEAD | NEED_LANGUAGE_TABLES) && (has_target || reads_system))
        watch_mappings(symbols, options);
    if (!has_target && symbols->needs & NEED_LANGUAGE_TABLES)
        preload_interpreters(&preloading);
    if (!has_target && symbols->needs & NEED_RUBY)
        preload_command(&preloading, "ruby");
    if (reads_system && symbols->needs & (NEED_SYMBOL_TABLES | NEED_TABLES_AHEAD))
        preload_system(&preloading);
}
