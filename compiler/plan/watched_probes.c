#include "compiler/plan/watched_probes.h"

#include "compiler/base/command.h"
#include "compiler/base/same_file.h"
#include "compiler/probes/syscall/successors.h"
#include "compiler/syntax/print.h"
#include "compiler/target/debug_info.h"
#include "compiler/target/executable.h"

#include <linux/perf_event.h>
#include <string.h>

bool is_watched(const struct handler *handler) {
    enum event_kind kind = handler_event(handler)->kind;
    return handler->probe && !is_library_location(handler->probe->location) &&
           (kind == EVENT_TIMER || event_traits[kind].site_source != SITE_FROM_SESSION);
}

static const char *string_attribute(const struct site *site, const char *key) {
    const struct attribute *attribute = site_attribute(site, key);
    return attribute ? attribute->string : NULL;
}

/* Returns the name of the system call that a site probes, or NULL. A probe on the call's kernel function
 * counts too. */
static const char *system_call_of(const struct site *site) {
    const char *call = string_attribute(site, "syscall");
    const char *function =
        call || image_is_user_space(site->image) ? NULL : string_attribute(site, "function");
    const char *infix = function && function[0] == '_' ? strstr(function, "_sys_") : NULL;
    return infix ? infix + strlen("_sys_") : call;
}

static bool probes_system_call(struct plan *plan, const char *name) {
    struct dictionary *calls = &plan->probed_calls;
    if (!calls->count)
        vector_each (handler, &plan->model->handlers)
            vector_each (site, &(*handler)->sites) {
                /* The two names can differ, as with fstatat and the kernel's newfstatat. */
                const char *names[] = {system_call_of(site->site),
                                       string_attribute(site->site, "kernel_name")};
                for (size_t i = 0; i < COUNT_OF(names) && is_watched(*handler); i++)
                    if (names[i])
                        dictionary_put(plan->arena, calls, names[i], *handler);
            }
    return dictionary_get(calls, name);
}

/* Sets the likely reason why a probe on this system call stays silent. If the script probes both an old call
 * and its successor, such as open and openat, the old one's silence is expected and is not reported. */
static void explain_system_call(struct plan *plan, struct watched_probe *watched, const char *call) {
    const char *successor = syscall_successor(call);
    if (successor && probes_system_call(plan, successor))
        watched->is_optional = true;
    else if (successor)
        watched->likely_cause =
            arena_printf(plan->arena, "most programs call %s and not %s, so probe syscall.%s too", successor,
                         call, successor);
    else if (is_served_by_vdso(call))
        watched->likely_cause = arena_printf(plan->arena, "the vDSO answers %s without a system call", call);
}

static bool is_foreign_to_command(struct plan *plan, const char *path) {
    const char *why, *name = command_words(plan->arena, plan->options->command)[0];
    struct image *program = target_find_program(plan->program->target, name, &why);
    if (!program || is_same_file(image_executable(program)->path, path))
        return false;
    mapped_file_list libraries = image_needed_libraries(program);
    vector_each (library, &libraries)
        if (is_same_file(library->path, path))
            return false;
    return true;
}

static void note_file(struct plan *plan, struct watched_probe *watched, const struct site *site) {
    const struct executable *file = image_executable(site->image);
    watched->file = (struct probed_file){
        .name = image_name(site->image),
        .path = file->path,
        .inode = file->inode,
        .is_foreign_to_command =
            plan->options->command && !plan->options->cgroup.id && is_foreign_to_command(plan, file->path),
    };
}

static bool is_in_program(const struct site *site) {
    return site->event.kind == EVENT_UPROBE || site->event.kind == EVENT_URETPROBE;
}

/* Returns a possible reason why a probe on a function stays silent, or NULL. The usual one is inlining: only
 * DWARF shows an inlined copy, and such a copy has no call or return. */
static const char *function_caveat(const struct probe_point *point, const struct site *site) {
    if (!point_component(point, "function") || site->event.is_one_of_many)
        return NULL;
    if (site_attribute(site, "is_indirect"))
        return "the compiler may have inlined the calls, or GLIBC_TUNABLES may pick another version of it";
    if (point_component(point, "call") || point_component(point, "return"))
        return "if it did run, the compiler has inlined it, and such a copy has no call or return";
    return is_in_program(site) && image_has_dwarf(site->image)
               ? NULL
               : "if it did run, the compiler has inlined it, and only debuginfo shows such copies";
}

static const struct probe_point *point_of(const struct handler *handler) {
    vector_each (point, &handler->probe->points)
        if ((*point)->location.offset == handler->sites.items[0].location.offset)
            return *point;
    return handler->probe->points.items[0];
}

static bool is_clock(const struct event *event) {
    return event->kind == EVENT_PERF && event->perf.type == PERF_TYPE_SOFTWARE &&
           (event->perf.config == PERF_COUNT_SW_CPU_CLOCK || event->perf.config == PERF_COUNT_SW_TASK_CLOCK);
}

static struct watched_probe *describe(struct plan *plan, const struct handler *handler) {
    const struct probe *probe = handler->probe;
    const struct probe_point *point = point_of(handler);
    const struct site *site = handler->sites.items[0].site;
    struct watched_probe *watched = arena_new(plan->arena, struct watched_probe);
    *watched = (struct watched_probe){
        .name = arena_printf(plan->arena, "%s%s", probe_point_text(plan->arena, point),
                             probe->points.count > 1 ? ", ..." : ""),
        .location = probe->location,
        .stages = heap_add_data(&plan->heap, arena_alloc(plan->arena, HIT_STAGE_COUNT), HIT_STAGE_COUNT),
        .is_optional = true,
        .is_timer = true,
        .possible_cause = function_caveat(point, site),
    };
    vector_each (each, &probe->points)
        watched->is_optional &= (*each)->optional;
    if (is_clock(&site->event))
        watched->sampling_period_ns =
            site->event.perf.frequency ? 1000000000 / site->event.perf.frequency : site->event.perf.period;
    if (is_in_program(site))
        note_file(plan, watched, site);
    if (system_call_of(site) && !strchr(watched->name, '*'))
        explain_system_call(plan, watched, system_call_of(site));
    return watched;
}

static const char *key_of(struct plan *plan, const struct handler *handler) {
    return arena_printf(plan->arena, "watched %p", (const void *)handler->probe);
}

void note_early_filter(struct plan *plan, const struct handler *handler) {
    struct watched_probe *watched = dictionary_get(&plan->tables, key_of(plan, handler));
    if (watched)
        watched->skips_outsiders = true;
}

struct watched_probe *watch_handler(struct plan *plan, const struct handler *handler) {
    const char *key = key_of(plan, handler);
    struct watched_probe *watched = dictionary_get(&plan->tables, key);
    if (!watched) {
        dictionary_put(plan->arena, &plan->tables, key, watched = describe(plan, handler));
        vector_push(plan->arena, &plan->program->watched_probes, watched);
    }
    watched->is_timer &= handler_event(handler)->kind == EVENT_TIMER;
    vector_each (site, &handler->sites)
        if (!is_in_program(site->site) || image_executable(site->site->image)->path != watched->file.path)
            watched->file.name = NULL;
    return watched;
}

struct target_uses {
    unsigned calls, comparisons, set_tests;
};

static bool is_call_of(const struct node *node, const char *name) {
    return node->kind == NODE_CALL && strcmp(node->text, name) == 0;
}

static void count_target_uses(struct node **link, void *data) {
    struct target_uses *uses = data;
    struct node *node = *link;
    uses->calls += is_call_of(node, "target") || is_call_of(node, "in_target");
    uses->set_tests += is_call_of(node, "target_set_pid") || is_call_of(node, "in_target");
    if (node->kind == NODE_BINARY && (node->op == OP_EQUAL || node->op == OP_NOT_EQUAL))
        uses->comparisons += (is_call_of(node->left, "target") && node->right->kind != NODE_NUMBER) ||
                             (is_call_of(node->right, "target") && node->left->kind != NODE_NUMBER);
    node_each_child(node, count_target_uses, data);
}

void note_use_of_target(struct plan *plan, const struct script *script) {
    struct target_uses uses = {0};
    vector_each (probe, &script->probes)
        count_target_uses(&(*probe)->body, &uses);
    vector_each (function, &script->functions)
        count_target_uses(&(*function)->body, &uses);
    vector_each (alias, &script->aliases)
        if ((*alias)->prologue)
            count_target_uses(&(*alias)->prologue, &uses);
    plan->program->compares_with_target = uses.comparisons && !uses.set_tests;
    /* The script needs -c or -x only if it uses target() for nothing but filters. Any other call of target()
     * may be the script's own test of whether there is a target. */
    plan->program->needs_target = (uses.comparisons || uses.set_tests) && uses.calls == uses.comparisons;
}
