#include "runtime/cli/confinement.h"

#include "compiler/base/same_file.h"
#include "compiler/base/spelling.h"
#include "compiler/target/root.h"
#include "runtime/containers/cgroups.h"
#include "runtime/containers/containers.h"
#include "runtime/kernel/processes.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MOST_CANDIDATES = 20
};

static const struct location nowhere;

static void note_partial_view(struct parser *parser, const char *mount_point) {
    if (!is_root_cgroup(mount_point))
        report_note(
            parser->diagnostics, nowhere,
            "tapster sees only its own container's cgroups; to see the host's, give its container the "
            "host's pid namespace, as with docker run --privileged --pid=host");
}

static void note_candidates(struct parser *parser, const container_list *containers) {
    for (size_t i = 0; i < containers->count && i < MOST_CANDIDATES; i++) {
        const struct container *container = &containers->items[i];
        report_note(parser->diagnostics, nowhere, "%s is the cgroup %s",
                    container_label(parser->arena, container), container->path);
    }
    if (containers->count > MOST_CANDIDATES)
        report_note(parser->diagnostics, nowhere, "and there are %zu more",
                    containers->count - MOST_CANDIDATES);
}

static void complain_of_unknown(struct parser *parser, const container_list *all, const char *wanted) {
    struct near_matches near = {.wanted = wanted};
    container_list running = {0};
    vector_each (container, all) {
        if (!container->path)
            continue;
        near_matches_offer(&near, container->id);
        vector_each (name, &container->names)
            near_matches_offer(&near, *name);
        if (!container->is_unit)
            vector_push(parser->arena, &running, *container);
    }
    complain(parser, "--container %s: no container or systemd unit has that name or id", wanted);
    const char *hint = near_matches_hint(parser->arena, &near);
    if (hint || !running.count)
        report_note(parser->diagnostics, nowhere, "%s", hint ? hint : "no running container was found");
    note_candidates(parser, &running);
    if (geteuid() != 0)
        report_note(parser->diagnostics, nowhere, "only root can read the names of most containers");
}

/* Both of these return the cgroup's directory, or NULL after complaining. */
static const char *find_container(struct parser *parser, const char *mount_point, const char *wanted) {
    container_list all = list_containers(parser->arena, parser->diagnostics, mount_point);
    container_list matches = match_containers(parser->arena, &all, wanted);
    if (!matches.count) {
        complain_of_unknown(parser, &all, wanted);
        note_partial_view(parser, mount_point);
        return NULL;
    }
    const char *path = matches.items[0].path;
    if (path && matches.count > 1) {
        complain(parser, "--container %s: %zu containers match; give a longer name or id, or --cgroup",
                 wanted, matches.count);
        note_candidates(parser, &matches);
        return NULL;
    }
    const char *directory = path ? arena_printf(parser->arena, "%s%s", mount_point, path) : NULL;
    if (directory && cgroup_figure(directory, "cgroup.events", "populated") != 0)
        return directory;
    complain(parser, "--container %s: it is not running, or has no cgroup of its own in cgroup v2", wanted);
    return NULL;
}

static const char *find_cgroup(struct parser *parser, const char *mount_point, const char *path) {
    struct arena *arena = parser->arena;
    const char *directory = arena_printf(arena, "%s/%s", mount_point, path + strspn(path, "/"));
    if (cgroup_id_of(directory))
        return directory;
    if (cgroup_id_of(path))
        return path;
    struct statfs system;
    if (statfs(path, &system) == 0 && system.f_type == CGROUP_SUPER_MAGIC) {
        complain(parser, "--cgroup %s: that is in cgroup v1; give a cgroup under %s", path, mount_point);
        return NULL;
    }
    complain(parser, "--cgroup %s: there is no such cgroup under %s", path, mount_point);
    struct near_matches near = {.wanted = path};
    string_list paths = list_cgroups(arena, mount_point);
    vector_each (each, &paths)
        near_matches_offer(&near, *each);
    const char *hint = near_matches_hint(arena, &near);
    report_note(parser->diagnostics, nowhere, "%s",
                hint ? hint : "/proc/PID/cgroup shows the path of a process");
    note_partial_view(parser, mount_point);
    return NULL;
}

/* The inode number of one of a process's namespaces, or 0 if the process has exited or is out of reach. */
static uint64_t namespace_of(struct arena *arena, int pid, const char *kind) {
    struct stat status;
    return stat(arena_printf(arena, "/proc/%d/ns/%s", pid, kind), &status) == 0 ? status.st_ino : 0;
}

/* The namespace of that kind that all of the processes are in, or 0. */
static uint64_t common_namespace(struct arena *arena, const pid_list *pids, const char *kind) {
    uint64_t common = 0;
    vector_each (pid, pids) {
        uint64_t own = namespace_of(arena, *pid, kind);
        if (own && common && own != common)
            return 0;
        common = own ? own : common;
    }
    return common;
}

static void resolve_cgroup(struct parser *parser) {
    struct arena *arena = parser->arena;
    const struct command_line *line = parser->line;
    struct target_cgroup *cgroup = &parser->line->options.cgroup;
    const char *wanted = line->container ? line->container : line->cgroup;
    const char *kind = line->container ? "container" : "cgroup";
    const char *why = NULL, *mount_point = cgroup_mount_point(arena, &why);
    if (mount_point) {
        cgroup->directory = (line->container ? find_container : find_cgroup)(parser, mount_point, wanted);
        why = cgroup->directory ? read_cgroup(arena, cgroup) : NULL;
    }
    if (why)
        complain(parser, "--%s %s: %s", kind, wanted, why);
    cgroup->container = line->container;
    cgroup->description = arena_printf(arena, "the %s %s", kind, wanted);

    /* A cgroup with several containers in it, such as a pod, has no one root directory. */
    if (line->container || common_namespace(arena, &cgroup->pids, "mnt"))
        cgroup->main_pid = oldest_process(&cgroup->pids);
    uint64_t network = common_namespace(arena, &cgroup->pids, "net");
    if (network != namespace_of(arena, 1, "net") && network != namespace_of(arena, getpid(), "net"))
        cgroup->net_namespace = network;
    if (cgroup->id && !cgroup->pids.count &&
        cgroup_figure(cgroup->directory, "cgroup.events", "populated") > 0)
        report_warning(
            parser->diagnostics, nowhere,
            "the processes of %s are outside tapster's pid namespace, so their ids are 0, and their "
            "threads and files are out of reach; give tapster the host's pid namespace",
            cgroup->description);
}

static void resolve_namespaces(struct parser *parser) {
    const struct command_line *line = parser->line;
    struct options *options = &parser->line->options;
    int pid = line->namespaces_of ? line->namespaces_of : options->cgroup.main_pid;
    options->pid_namespace = pid ? namespace_of(parser->arena, pid, "pid") : 0;
    if (line->namespaces_of && !options->pid_namespace) {
        complain(parser, "--target-namespaces %d: %s", pid,
                 errno == ENOENT ? "there is no such process" : strerror(errno));
        return;
    }
    options->namespace_pid = options->pid_namespace ? pid : 0;

    const char *root = line->sysroot;
    if (!root && options->namespace_pid)
        root = arena_printf(parser->arena, "/proc/%d/root", pid);
    /* Another mount namespace may have the same root directory, and other mounts below it. */
    bool has_own_mounts =
        line->sysroot || !root ||
        namespace_of(parser->arena, pid, "mnt") == namespace_of(parser->arena, getpid(), "mnt");
    int error = use_root(root && has_own_mounts && is_same_file(root, "/") ? NULL : root);
    if (error)
        complain(parser, "cannot use %s as the root directory of programs: %s", root, strerror(-error));
}

void resolve_confinement(struct parser *parser) {
    struct command_line *line = parser->line;
    line->options.cgroup = (struct target_cgroup){0};
    if (line->cgroup && line->container)
        complain(parser, "--cgroup and --container both confine the run; give only one");
    else if ((line->cgroup && !*line->cgroup) || (line->container && !*line->container))
        complain(parser, "%s", line->cgroup ? "--cgroup needs a path" : "--container needs a name or an id");
    else if (!line->fleet.hosts.count && (line->cgroup || line->container))
        resolve_cgroup(parser);
    if (!line->fleet.hosts.count)
        resolve_namespaces(parser);
}
