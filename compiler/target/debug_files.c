/* libdwfl can search for these files too, but it asks the servers in $DEBUGINFOD_URLS whether we want that or
 * not. */
#include "compiler/target/debug_files.h"

#include "compiler/target/root.h"
#include "compiler/target/sections.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

static void end_elf(void *elf) {
    elf_end(elf);
}

static void end_dwarf(void *dwarf) {
    dwarf_end(dwarf);
}

static void close_descriptor(void *fd) {
    close(*(int *)fd);
}

struct debug_file open_elf_file(const struct debug_search *search, const char *path) {
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return (struct debug_file){0};
    arena_defer(search->arena, close_descriptor, arena_copy(search->arena, &fd, sizeof fd));
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, search->access, NULL);
    arena_defer(search->arena, end_elf, elf);
    return (struct debug_file){elf_kind(elf) == ELF_K_ELF ? elf : NULL, path};
}

static struct build_id build_id_of(Elf *elf) {
    struct build_id id = {0};
    id.length = dwelf_elf_gnu_build_id(elf, &id.bytes);
    return id;
}

/* Returns the name of the supplementary file and sets its `id`, or returns NULL if there is none. DWARF 5's
 * .debug_sup has the name and a checksum; in the supplementary file itself it has only the checksum. The
 * older .gnu_debugaltlink has the name and a build id. */
static const char *read_supplement_link(Elf *elf, struct build_id *id) {
    enum {
        VERSION_AND_FLAG_BYTES = 3
    };
    const Elf_Data *standard = elf_section(elf, ".debug_sup", NULL);
    struct bytes link = bytes_of(standard ? standard : elf_section(elf, ".gnu_debugaltlink", NULL));
    take_fixed(&link, standard ? VERSION_AND_FLAG_BYTES : 0);
    const char *name = (const char *)link.next;
    const uint8_t *name_end = name ? memchr(name, '\0', link.end - link.next) : NULL;
    if (!name_end)
        return NULL;
    link.next = name_end + 1;
    link = standard ? take_block(&link) : link;
    *id = (struct build_id){link.next, link.end - link.next};
    return name;
}

static struct debug_file open_if_build(const struct debug_search *search, const char *path,
                                       struct build_id id) {
    struct debug_file file = open_elf_file(search, path);
    struct build_id own = build_id_of(file.elf);
    if (file.elf && own.length <= 0)
        read_supplement_link(file.elf, &own);
    bool is_same = own.length > 0 && own.length == id.length && memcmp(own.bytes, id.bytes, id.length) == 0;
    return is_same ? file : (struct debug_file){0};
}

/* A container's program may have its debuginfo in the container, or on the host. */
static struct debug_file open_build(const struct debug_search *search, const char *path, struct build_id id) {
    const char *in_root = find_in_root(search->arena, path).path;
    struct debug_file file = in_root ? open_if_build(search, in_root, id) : (struct debug_file){0};
    return file.elf ? file : open_if_build(search, path, id);
}

static struct debug_file open_with_checksum(const struct debug_search *search, const char *path,
                                            GElf_Word checksum) {
    const char *in_root = find_in_root(search->arena, path).path;
    struct debug_file file = open_elf_file(search, in_root ? in_root : path);
    size_t size;
    const char *bytes = elf_rawfile(file.elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum ? file : (struct debug_file){0};
}

static struct debug_file find_installed(const struct debug_search *search, struct build_id id) {
    if (id.length < 2 || id.length > NAME_MAX / 2)
        return (struct debug_file){0};
    char digits[NAME_MAX + 1];
    for (ssize_t i = 0; i < id.length; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)id.bytes)[i]);
    return open_build(
        search, arena_printf(search->arena, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", digits, digits + 2),
        id);
}

static struct debug_file download(const struct debug_search *search, struct build_id id) {
    if (!search->download || id.length <= 0)
        return (struct debug_file){0};
    const char *path;
    int error = search->download(search->arena, id.bytes, id.length, &path);
    if (error && error != -ENOENT)
        report_warning(search->diagnostics, (struct location){0}, "cannot download debuginfo: %s",
                       strerror(-error));
    return error ? (struct debug_file){0} : open_build(search, path, id);
}

struct debug_file find_debug_file_by_id(const struct debug_search *search, struct build_id id) {
    struct debug_file found = find_installed(search, id);
    return found.elf ? found : download(search, id);
}

static const char *directory_of(struct arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_strndup(arena, path, slash - path) : ".";
}

/* Under DEBUG_DIRECTORY, leading directories may be left out: /usr/lib and /lib are often the same. */
static string_list debug_link_directories(struct arena *arena, const char *path) {
    const char *own = directory_of(arena, path);
    string_list directories = {0};
    vector_push(arena, &directories, own);
    vector_push(arena, &directories, arena_printf(arena, "%s/.debug", own));
    for (const char *rest = strchr(own, '/'); rest; rest = strchr(rest + 1, '/'))
        vector_push(arena, &directories, arena_printf(arena, DEBUG_DIRECTORY "%s", rest));
    vector_push(arena, &directories, DEBUG_DIRECTORY);
    return directories;
}

struct debug_file find_debug_file(const struct debug_search *search, struct debug_file program) {
    struct arena *arena = search->arena;
    struct build_id id = build_id_of(program.elf);
    struct debug_file found = find_installed(search, id);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(program.elf, &checksum);
    if (found.elf || (!link && id.length <= 0))
        return found;

    const char *name = link ? link : arena_printf(arena, "%s.debug", basename(program.path));
    string_list directories = debug_link_directories(arena, program.path);
    vector_each (directory, &directories) {
        const char *path = arena_printf(arena, "%s/%s", *directory, name);
        if (strcmp(path, program.path) == 0)
            continue;
        found = id.length > 0 ? open_build(search, path, id) : open_with_checksum(search, path, checksum);
        if (found.elf)
            return found;
    }
    return download(search, id);
}

bool holds_dwarf(Elf *elf) {
    return section_named(elf, ".debug_info") || section_named(elf, ".zdebug_info");
}

Dwarf *open_dwarf(struct arena *arena, Elf *elf) {
    if (!elf)
        return NULL;
    make_dwarf_readable(arena, elf);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    arena_defer(arena, end_dwarf, dwarf);
    return dwarf;
}

const char *attach_supplement(const struct debug_search *search, Dwarf *dwarf, const char *path) {
    struct arena *arena = search->arena;
    struct build_id id;
    const char *name = read_supplement_link(dwarf_getelf(dwarf), &id);
    if (!name)
        return NULL;
    char resolved[PATH_MAX];
    const char *directory = directory_of(arena, realpath(path, resolved) ? resolved : path);
    const char *paths[] = {
        *name == '/' ? name : arena_printf(arena, "%s/%s", directory, name),
        arena_printf(arena, "%s/%s", directory, basename(name)),
        arena_printf(arena, "%s/.dwz/%s", directory, basename(name)),
        arena_printf(arena, DEBUG_DIRECTORY "/.dwz/%s", basename(name)),
    };
    struct debug_file found = {0};
    for (size_t i = 0; !found.elf && i < COUNT_OF(paths); i++)
        found = open_build(search, paths[i], id);
    Dwarf *supplement = open_dwarf(arena, found.elf ? found.elf : find_debug_file_by_id(search, id).elf);
    if (supplement)
        dwarf_setalt(dwarf, supplement);
    return supplement ? NULL : paths[0];
}
