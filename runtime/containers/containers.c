#include "runtime/containers/containers.h"

#include "compiler/base/dictionary.h"
#include "runtime/containers/cgroups.h"
#include "runtime/optional/jansson.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

enum {
    ID_DIGITS = 64,
    SHORT_ID_DIGITS = 12,
};

static bool is_long_id(const char *text) {
    return strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdef") == ID_DIGITS;
}

/* A container's cgroup is called ID, PREFIX-ID, PREFIX-ID.scope or SLICE:PREFIX:ID. The cgroup of conmon,
 * which watches a container from outside, has the id in its name too. tapsets/containers.stp has the same
 * rule. */
static const char *id_in_name(struct arena *arena, const char *name) {
    size_t length = strlen(name) - (fnmatch("*.scope", name, 0) == 0 ? strlen(".scope") : 0);
    if (length < ID_DIGITS || strstr(name, "conmon-"))
        return NULL;
    const char *id = arena_strndup(arena, name + length - ID_DIGITS, ID_DIGITS);
    return is_long_id(id) ? id : NULL;
}

static struct container unit_at(struct arena *arena, const char *path) {
    struct container unit = {.id = basename(path), .path = path, .is_unit = true};
    vector_push(arena, &unit.names, unit.id);
    if (fnmatch("*.service", unit.id, 0) == 0)
        vector_push(arena, &unit.names, arena_strndup(arena, unit.id, strlen(unit.id) - strlen(".service")));
    return unit;
}

static bool is_unit_name(const char *name) {
    return fnmatch("*.service", name, 0) == 0 || fnmatch("*.scope", name, 0) == 0 ||
           fnmatch("*.slice", name, 0) == 0;
}

struct joining {
    struct arena *arena;
    VECTOR(struct container *) containers;
    struct dictionary by_id;
};

/* A long id is unique on the host. A name given as an id, as runc takes it, is unique only in its runtime. */
static void join(struct joining *joining, struct container record) {
    struct arena *arena = joining->arena;
    const char *key = is_long_id(record.id) || !record.path
                          ? record.id
                          : arena_printf(arena, "%s %s", record.id, record.path);
    struct container *known = dictionary_get(&joining->by_id, key);
    if (!known) {
        known = arena_copy(arena, &record, sizeof record);
        dictionary_put(arena, &joining->by_id, key, known);
        vector_push(arena, &joining->containers, known);
    }
    known->path = known->path ? known->path : record.path;
    known->names = known->names.count ? known->names : record.names;
}

container_list list_containers(struct arena *arena, struct diagnostics *diagnostics,
                               const char *mount_point) {
    struct joining joining = {.arena = arena};
    container_list all = {0};
    if (!load_library(&jansson_library, diagnostics))
        return all;
    string_list paths = list_cgroups(arena, mount_point);
    vector_each (path, &paths) {
        const char *id = id_in_name(arena, basename(*path));
        if (id)
            join(&joining, (struct container){.id = id, .path = *path});
        else if (is_unit_name(basename(*path)))
            join(&joining, unit_at(arena, *path));
    }
    container_list records = read_state_files(arena);
    vector_each (record, &records) {
        if (record->path && !cgroup_id_of(arena_printf(arena, "%s%s", mount_point, record->path)))
            record->path = NULL;
        join(&joining, *record);
    }
    vector_each (container, &joining.containers)
        vector_push(arena, &all, **container);
    return all;
}

/* From the best to the worst. */
enum match {
    MATCH_NAME,
    MATCH_UNIT,
    MATCH_STOPPED_NAME,
    MATCH_ID_START,
    MATCH_STOPPED_ID_START,
    MATCH_NONE,
};

static enum match match_of(const struct container *container, const char *wanted) {
    bool has_name = strcmp(container->id, wanted) == 0;
    vector_each (name, &container->names)
        has_name |= strcmp(*name, wanted) == 0;
    if (has_name)
        return container->is_unit ? MATCH_UNIT : container->path ? MATCH_NAME : MATCH_STOPPED_NAME;
    if (is_long_id(container->id) && strncmp(container->id, wanted, strlen(wanted)) == 0)
        return container->path ? MATCH_ID_START : MATCH_STOPPED_ID_START;
    return MATCH_NONE;
}

container_list match_containers(struct arena *arena, const container_list *all, const char *wanted) {
    container_list best = {0};
    enum match least = MATCH_NONE;
    vector_each (container, all) {
        enum match match = match_of(container, wanted);
        if (match < least) {
            least = match;
            best.count = 0;
        }
        if (match == least && match != MATCH_NONE)
            vector_push(arena, &best, *container);
    }
    return best;
}

const char *container_label(struct arena *arena, const struct container *container) {
    if (container->names.count)
        return container->names.items[0];
    return is_long_id(container->id) ? arena_strndup(arena, container->id, SHORT_ID_DIGITS) : container->id;
}

const char *name_running_containers(struct arena *arena, struct diagnostics *diagnostics) {
    const char *why, *mount_point = cgroup_mount_point(arena, &why);
    container_list all = mount_point ? list_containers(arena, diagnostics, mount_point) : (container_list){0};
    const char *text = "";
    vector_each (container, &all) {
        const char *name = container_label(arena, container);
        if (container->path && !container->is_unit && *name && !strpbrk(name, "= \t\n"))
            text = arena_printf(arena, "%s %s=%" PRIu64, text, name,
                                cgroup_id_of(arena_printf(arena, "%s%s", mount_point, container->path)));
    }
    return text;
}
