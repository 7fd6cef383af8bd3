#include "compiler/target/root_search.h"

#include "compiler/base/dictionary.h"
#include "compiler/target/image.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define USUAL_PROGRAM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define USUAL_LIBRARY_PATH "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

/* Returns the entries of a regular file that begin with `start`, joined by colons. If the entries are the
 * variables of an environment, which NULs separate, only their values are returned. */
static const char *entries_of(struct arena *arena, const char *path, int separator, const char *start) {
    struct stat status;
    FILE *stream = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    const char *joined = "";
    char *entry = NULL;
    for (size_t size = 0; stream && getdelim(&entry, &size, separator, stream) > 0;)
        if (strncmp(entry, start, strlen(start)) == 0) {
            const char *value = entry + (separator ? 0 : strlen(start));
            joined = arena_printf(arena, "%s:%.*s", joined, (int)strcspn(value, "\n"), value);
        }
    free(entry);
    if (stream)
        fclose(stream);
    return joined;
}

/* `assignment` is such as "PATH=". Returns "" if the variable is not set. */
static const char *variable_of_target(struct target *target, const char *assignment) {
    const char *path = arena_printf(target->arena, "/proc/%d/environ", target->options->namespace_pid);
    return entries_of(target->arena, path, '\0', assignment);
}

/* Returns the first regular file of that name in a list of directories that colons separate. */
static struct rooted_file search(struct arena *arena, const char *directories, const char *name) {
    if (strchr(name, '/'))
        return find_in_root(arena, name);
    for (char *rest = arena_strdup(arena, directories); rest;) {
        const char *directory = strsep(&rest, ":");
        struct rooted_file file = find_in_root(arena, arena_printf(arena, "%s/%s", directory, name));
        struct stat status;
        if (*directory && file.name && stat(file.path, &status) == 0 && S_ISREG(status.st_mode))
            return file;
    }
    return (struct rooted_file){0};
}

struct rooted_file find_program_in_root(struct target *target, const char *name) {
    const char *own = variable_of_target(target, "PATH=");
    return search(target->arena, arena_printf(target->arena, "%s:" USUAL_PROGRAM_PATH, own), name);
}

/* The directories from which ldconfig makes its cache, and then those that are always searched. */
static const char *system_library_path(struct arena *arena) {
    struct utsname system;
    uname(&system);
    const char *prefix = has_other_root() ? root_prefix(arena) : "", *directories = "";
    glob_t found;
    int status = glob(arena_printf(arena, "%s/etc/ld.so.conf{,.d/*.conf}", prefix), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++) {
        const char *path =
            *prefix ? find_in_root(arena, found.gl_pathv[i] + strlen(prefix)).path : found.gl_pathv[i];
        directories = arena_printf(arena, "%s%s", directories, entries_of(arena, path, '\n', "/"));
    }
    globfree(&found);
    return arena_printf(arena, "%s:/lib/%s-linux-gnu:/usr/lib/%s-linux-gnu:" USUAL_LIBRARY_PATH, directories,
                        system.machine, system.machine);
}

bool is_named_like_library(const char *name) {
    return strncmp(name, "lib", strlen("lib")) == 0 && !strchr(name, '/');
}

const char *find_library(struct target *target, const char *name) {
    if (!is_named_like_library(name))
        return NULL;
    struct arena *arena = target->arena;
    const char *prefix = has_other_root() ? root_prefix(arena) : "", *path = NULL;
    /* A plain .so is for the linker, and may be a script. */
    const char *version = strstr(name, ".so.") ? "" : strstr(name, ".so") ? ".[0-9]*" : ".so.[0-9]*";
    for (char *rest = arena_strdup(arena, system_library_path(arena)); rest && !path;) {
        const char *directory = strsep(&rest, ":");
        glob_t found = {0};
        if (*directory &&
            glob(arena_printf(arena, "%s%s/%s%s", prefix, directory, name, version), 0, NULL, &found) == 0)
            path = arena_strdup(arena, found.gl_pathv[0] + strlen(prefix));
        globfree(&found);
    }
    return path;
}

/* The strings that the file's dynamic section has under a tag. */
static string_list dynamic_strings(const struct image *image, int64_t tag) {
    Elf *elf = image->executable->elf;
    string_list strings = {0};
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) &&
           !(gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC))
        continue;
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        const char *text = entry.d_tag == tag ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (text)
            vector_push(image->target->arena, &strings, text);
    }
    return strings;
}

/* The directories that the file names under DT_RPATH or DT_RUNPATH, with $ORIGIN replaced. */
static const char *own_library_path(const struct image *image, int64_t tag) {
    struct arena *arena = image->target->arena;
    string_list lists = dynamic_strings(image, tag);
    const char *name = image_name(image), *directories = "";
    for (char *rest = lists.count ? arena_strdup(arena, lists.items[0]) : NULL; rest;) {
        const char *directory = strsep(&rest, ":");
        bool is_relative = strncmp(directory, "$ORIGIN", strlen("$ORIGIN")) == 0 ||
                           strncmp(directory, "${ORIGIN}", strlen("${ORIGIN}")) == 0;
        directories =
            arena_printf(arena, "%s:%.*s%s", directories, is_relative ? (int)(basename(name) - name) : 0,
                         name, is_relative ? strchrnul(directory, '/') : directory);
    }
    return directories;
}

mapped_file_list libraries_in_root(struct image *program) {
    struct target *target = program->target;
    struct arena *arena = target->arena;
    const char *first = arena_printf(arena, "%s%s", own_library_path(program, DT_RPATH),
                                     variable_of_target(target, "LD_LIBRARY_PATH="));
    const char *last = system_library_path(arena), *why;
    mapped_file_list files = {0};
    struct dictionary seen = {0};
    for (size_t done = 0; done <= files.count; done++) {
        const struct image *user = done ? target_open_mapped(target, &files.items[done - 1], &why) : program;
        string_list needed = user ? dynamic_strings(user, DT_NEEDED) : (string_list){0};
        vector_each (name, &needed) {
            if (dictionary_get(&seen, *name))
                continue;
            dictionary_put(arena, &seen, *name, program);
            const char *directories = arena_printf(arena, "%s%s%s%s", own_library_path(user, DT_RPATH), first,
                                                   own_library_path(user, DT_RUNPATH), last);
            struct rooted_file file = search(arena, directories, *name);
            if (file.name)
                vector_push(arena, &files, (struct mapped_file){.name = file.name, .path = file.path});
        }
    }
    return files;
}
