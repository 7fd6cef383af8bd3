/* The intrinsics that tell tapsets about the target's cgroup and namespaces. Each folds to a constant, so a
 * script that runs without those options carries none of that code. */
#include "compiler/sema/sema.h"
#include "compiler/target/btf.h"

#include <stdlib.h>
#include <string.h>

enum {
    OVERFLOW_ID = 65534
};

struct node *fold_target_number(struct binder *binder, struct node *call) {
    const struct options *options = binder->sema->options;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"cgroup_id", options->cgroup.id},
        {"cgroup_level", options->cgroup.level},
        {"cgroup_is_target_set", options->cgroup.id && !options->target_pid},
        {"net_namespace", options->cgroup.net_namespace},
        {"pid_namespace", options->pid_namespace},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(numbers[i].name, call->list.items[0]->text) == 0)
            return node_number(binder->sema->arena, call->location, (int64_t)numbers[i].value);
    sema_fail(binder->sema, call->location, NULL, "there is no such number");
}

/* Each line of the map has the first id inside the namespace, the first id outside it, and a count. */
struct node *fold_mapped_id(struct binder *binder, struct node *call) {
    struct arena *arena = binder->sema->arena;
    int pid = binder->sema->options->namespace_pid;
    struct node *id = call->list.items[1];
    if (!pid)
        return id;
    FILE *map = fopen(arena_printf(arena, "/proc/%d/%s", pid, call->list.items[0]->text), "re");
    if (!map)
        sema_fail(binder->sema, call->location, NULL, "process %d, whose namespaces were asked for, is gone",
                  pid);
    struct node *result = node_number(arena, call->location, OVERFLOW_ID);
    for (char line[64], *at; fgets(line, sizeof line, map);) {
        int64_t inside = strtoll(line, &at, 10), outside = strtoll(at, &at, 10),
                count = strtoll(at, NULL, 10);
        struct node *offset = node_binary(arena, OP_SUBTRACT, node_clone(arena, id),
                                          node_number(arena, call->location, outside));
        struct node *choice = node_new(arena, NODE_CONDITIONAL, call->location);
        choice->condition =
            intrinsic_call(binder, "__unsigned_less", call->location, node_clone(arena, offset),
                           node_number(arena, call->location, count));
        choice->then = node_binary(arena, OP_ADD, offset, node_number(arena, call->location, inside));
        choice->otherwise = result;
        result = choice;
    }
    fclose(map);
    return result;
}

struct node *fold_container_names(struct binder *binder, struct node *call) {
    struct sema *sema = binder->sema;
    const char *names =
        sema->options->name_containers ? sema->options->name_containers(sema->arena, sema->diagnostics) : "";
    return node_string(sema->arena, call->location, names);
}

struct node *fold_per_cpu_offset(struct binder *binder, struct node *call) {
    struct image *kernel = target_kernel(binder->sema->probes->target);
    return node_number(binder->sema->arena, call->location,
                       btf_per_cpu_offset(kernel, call->list.items[0]->text));
}
