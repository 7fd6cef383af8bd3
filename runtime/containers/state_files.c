#include "runtime/containers/state_files.h"

#include "compiler/base/same_file.h"
#include "runtime/optional/jansson.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 16 << 20
};

struct reading {
    struct arena *arena;
    const char *root; /* what to put before each absolute path */
    container_list records;
};

/* Some of these files belong to ordinary users, so a FIFO or a huge file must do no harm. */
static const char *read_text(struct arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return "";
    char *text = arena_alloc(arena, (size_t)status.st_size + 1);
    bool is_read = read(fd, text, (size_t)status.st_size) >= 0;
    close(fd);
    return is_read ? text : "";
}

static json_t *read_json(const char *path) {
    struct arena scratch = {0};
    const char *text = read_text(&scratch, path);
    /* The runtimes write unsigned numbers of 64 bits, which do not fit jansson's integers. */
    json_t *json = jansson.json_loadb(text, strlen(text), JSON_DECODE_INT_AS_REAL, NULL);
    arena_free(&scratch);
    return json;
}

static void free_json(json_t *json) {
    if (json)
        jansson.json_delete(json);
}

/* Returns a copy of a member that is a string, or NULL. `object` may be NULL. */
static const char *text_of(struct reading *reading, const json_t *object, const char *key) {
    const char *text = jansson.json_string_value(jansson.json_object_get(object, key));
    return text ? arena_strdup(reading->arena, text) : NULL;
}

static void add_record(struct reading *reading, struct container record) {
    if (record.id && *record.id)
        vector_push(reading->arena, &reading->records, record);
}

/* A container of Kubernetes answers to its own name and to its pod's, with or without what qualifies them. */
static string_list kubernetes_names(struct arena *arena, const char *space, const char *pod,
                                    const char *own) {
    string_list names = {0};
    vector_push(arena, &names, arena_printf(arena, "%s/%s/%s", space, pod, own));
    vector_push(arena, &names, arena_printf(arena, "%s/%s", pod, own));
    vector_push(arena, &names, arena_printf(arena, "%s/%s", space, pod));
    vector_push(arena, &names, pod);
    vector_push(arena, &names, own);
    return names;
}

/* CRI-O and Docker call a container of Kubernetes k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT. The container
 * named POD only holds the pod's namespaces. */
static string_list names_from(struct arena *arena, const char *name) {
    string_list names = {0};
    if (!name)
        return names;
    if (fnmatch("k8s_*_*_*_*_*", name, 0) == 0 && fnmatch("k8s_POD_*", name, 0) != 0) {
        char *rest = arena_strdup(arena, name + strlen("k8s_"));
        const char *own = strsep(&rest, "_"), *pod = strsep(&rest, "_"), *space = strsep(&rest, "_");
        names = kubernetes_names(arena, space, pod, own);
    }
    vector_push(arena, &names, name);
    return names;
}

/* Each reader gets a file's contents, and the name of the directory that holds the file. */
typedef void state_reader(struct reading *reading, const json_t *json, const char *directory);

static void read_docker(struct reading *reading, const json_t *json, const char *id) {
    const char *name = text_of(reading, json, "Name");
    add_record(reading, (struct container){
                            .id = id, .names = names_from(reading->arena, name ? basename(name) : NULL)});
}

/* Podman and CRI-O keep their containers in the same library's store. */
static void read_store(struct reading *reading, const json_t *json, const char *directory) {
    (void)directory;
    for (size_t i = 0; i < jansson.json_array_size(json); i++) {
        const json_t *item = jansson.json_array_get(json, i);
        const char *name =
            jansson.json_string_value(jansson.json_array_get(jansson.json_object_get(item, "names"), 0));
        add_record(reading,
                   (struct container){.id = text_of(reading, item, "id"),
                                      .names = names_from(reading->arena,
                                                          name ? arena_strdup(reading->arena, name) : NULL)});
    }
}

static void read_containerd(struct reading *reading, const json_t *json, const char *id) {
    const json_t *notes = jansson.json_object_get(json, "annotations");
    const char *space = text_of(reading, notes, "io.kubernetes.cri.sandbox-namespace");
    const char *pod = text_of(reading, notes, "io.kubernetes.cri.sandbox-name");
    const char *own = text_of(reading, notes, "io.kubernetes.cri.container-name");
    const char *path = text_of(reading, jansson.json_object_get(json, "linux"), "cgroupsPath");
    /* With systemd's cgroups the path is SLICE:PREFIX:ID, and the cgroup is found by the id. */
    add_record(reading, (struct container){.id = id,
                                           .names = space && pod && own
                                                        ? kubernetes_names(reading->arena, space, pod, own)
                                                        : names_from(reading->arena,
                                                                     text_of(reading, notes, "nerdctl/name")),
                                           .path = path && *path == '/' ? path : NULL});
}

/* runc lists a directory for each controller of cgroup v1, and that of cgroup v2 under the empty name. */
static void read_runc(struct reading *reading, const json_t *json, const char *id) {
    static const char *const mount_points[] = {"/sys/fs/cgroup/unified/", "/sys/fs/cgroup/"};
    const char *directory = text_of(reading, jansson.json_object_get(json, "cgroup_paths"), "");
    struct container record = {.id = id};
    for (size_t i = 0; directory && !record.path && i < COUNT_OF(mount_points); i++)
        if (strncmp(directory, mount_points[i], strlen(mount_points[i])) == 0)
            record.path = directory + strlen(mount_points[i]) - 1;
    add_record(reading, record);
}

/* The path is empty if crun was told to leave cgroups alone. */
static void read_crun(struct reading *reading, const json_t *json, const char *id) {
    const char *path = text_of(reading, json, "cgroup-path");
    path = path ? path + strspn(path, "/") : "";
    add_record(reading, (struct container){.id = id,
                                           .path = *path ? arena_printf(reading->arena, "/%s", path) : NULL});
}

static const char *docker_directory(struct reading *reading) {
    json_t *settings = read_json(arena_printf(reading->arena, "%s/etc/docker/daemon.json", reading->root));
    const char *directory = text_of(reading, settings, "data-root");
    free_json(settings);
    return directory;
}

/* Finds the line: graphroot = "DIRECTORY" */
static const char *store_directory(struct reading *reading) {
    struct arena *arena = reading->arena;
    const char *path = arena_printf(arena, "%s/etc/containers/storage.conf", reading->root);
    for (char *rest = arena_strdup(arena, read_text(arena, path)); rest;) {
        char *line = strsep(&rest, "\n");
        line += strspn(line, " \t");
        if (fnmatch("graphroot[ =]*\"*\"*", line, 0) == 0 && strsep(&line, "\""))
            return strsep(&line, "\"");
    }
    return NULL;
}

#define OF_EACH_USER "/home/*/.local/share/"

/* A new runtime is one row. */
static const struct layout {
    const char *directory, *files; /* patterns for glob */
    state_reader *read;
    const char *(*configured_directory)(struct reading *reading); /* replaces `directory`; may be NULL */
} layouts[] = {
    {"/var/lib/docker", "containers/*/config.v2.json", read_docker, docker_directory},
    {OF_EACH_USER "docker", "containers/*/config.v2.json", read_docker, NULL},
    {"/var/lib/containers/storage", "*-containers/*containers.json", read_store, store_directory},
    {OF_EACH_USER "containers/storage", "*-containers/*containers.json", read_store, NULL},
    {"/run/containerd", "io.containerd.runtime.v2.task/*/*/config.json", read_containerd, NULL},
    {"/run/k3s/containerd", "io.containerd.runtime.v2.task/*/*/config.json", read_containerd, NULL},
    {"/run/runc", "*/state.json", read_runc, NULL},
    {"/run/crun", "*/status", read_crun, NULL},
};

static void read_layout(struct reading *reading, const struct layout *layout) {
    const char *configured = layout->configured_directory ? layout->configured_directory(reading) : NULL;
    const char *pattern = arena_printf(reading->arena, "%s%s/%s", reading->root,
                                       configured ? configured : layout->directory, layout->files);
    glob_t found;
    int status = glob(pattern, 0, NULL, &found);
    for (size_t i = 0; status == 0 && i < found.gl_pathc; i++) {
        char *path = arena_strdup(reading->arena, found.gl_pathv[i]);
        json_t *json = read_json(path);
        *strrchr(path, '/') = '\0';
        if (json)
            layout->read(reading, json, basename(path));
        free_json(json);
    }
    globfree(&found);
}

container_list read_state_files(struct arena *arena) {
    /* If tapster is in a container that shares the host's pid namespace, init leads to the host's files. */
    static const char *const roots[] = {"", "/proc/1/root"};
    struct reading reading = {.arena = arena};
    for (size_t root = 0; root < (is_same_file("/", roots[1]) ? 1 : COUNT_OF(roots)); root++) {
        reading.root = roots[root];
        for (size_t i = 0; i < COUNT_OF(layouts); i++)
            read_layout(&reading, &layouts[i]);
    }
    return reading.records;
}
