#include "runtime/session/cgroup_fate.h"

#include "runtime/containers/cgroups.h"
#include "runtime/containers/containers.h"

int64_t cgroup_cpu_ns(const struct target_cgroup *cgroup) {
    int64_t us = cgroup_figure(cgroup->directory, "cpu.stat", "usage_usec");
    return us < 0 ? -1 : us * 1000;
}

/* A container of Kubernetes comes back under the same name, but with a new id and a new cgroup. */
static bool runs_again(struct arena *arena, const char *name) {
    const char *why, *mount_point = cgroup_mount_point(arena, &why);
    if (!mount_point)
        return false;
    container_list all = list_containers(arena, &(struct diagnostics){0}, mount_point);
    container_list matches = match_containers(arena, &all, name);
    return matches.count == 1 && matches.items[0].path;
}

const char *cgroup_replacement(struct arena *arena, const struct target_cgroup *cgroup) {
    uint64_t id = cgroup->id ? cgroup_id_of(cgroup->directory) : 0;
    if (id == cgroup->id || (!id && !(cgroup->container && runs_again(arena, cgroup->container))))
        return NULL;
    return arena_printf(arena, "%s was %s during the run, and the new one was not traced",
                        cgroup->description, cgroup->container ? "restarted" : "removed and made again");
}

const char *why_cgroup_was_quiet(struct arena *arena, const struct target_cgroup *cgroup,
                                 int64_t used_cpu_ns) {
    const char *fate = NULL;
    if (cgroup_id_of(cgroup->directory) != cgroup->id)
        fate = cgroup->container ? "has exited" : "was removed during the run";
    else if (cgroup_figure(cgroup->directory, "cgroup.events", "populated") == 0)
        fate = cgroup->container ? "has exited" : used_cpu_ns ? NULL : "has no processes";
    else if (cgroup_figure(cgroup->directory, "cgroup.events", "frozen") == 1)
        fate = "is frozen";
    else if (used_cpu_ns == 0)
        fate = "was idle or blocked for the whole run";
    return fate ? arena_printf(arena, "%s %s", cgroup->description, fate) : NULL;
}
