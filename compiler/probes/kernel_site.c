/* There are three ways to attach to a kernel function. The choice decides where a handler finds the
 * function's arguments, so the compiler makes it, and not the runtime.
 *
 *   - A BPF trampoline (fentry or fexit) costs least for each hit, and tracks any number of calls in
 *     progress. But each function needs a program of its own, so trampolines are preferred for a probe point
 *     with at most MOST_FOR_TRAMPOLINES places. A return probe with more places prefers them too if it has
 *     .maxactive(N), or if the kernel lacks kprobe_multi.
 *   - kprobe_multi, which the names below call a batch, attaches one program to many functions at once.
 *   - Single kprobes also share one program, and can probe within a function.
 *
 * A single kretprobe tracks as few as ten calls in progress, and BPF cannot ask for more. A few sleeping
 * threads use those up, so it is the last resort for returns. On a kernel that has neither trampolines nor
 * kprobe_multi, such as Linux 6.1 on arm64, the kretprobe is defined in tracefs, where it can track more.
 *
 * If the kernel preempts a task within a trampoline's program, it skips that program for all other tasks on
 * the CPU. kprobe_multi runs with preemption off. So on a preemptible kernel it replaces trampolines, unless
 * it would lose hits in interrupts (interrupts.c). */
#include "compiler/probes/kernel_site.h"

#include "compiler/base/dictionary.h"
#include "compiler/probes/callee_point.h"
#include "compiler/probes/interrupts.h"
#include "compiler/probes/point_text.h"
#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MOST_FOR_TRAMPOLINES = 16,
    LARGEST_POOL = 4096,          /* KRETPROBE_MAXACTIVE_MAX */
    CALLS_IN_ALL_POOLS = 1 << 18, /* of one probe point, at 64 bytes each */
};

/* What the kernel supports, and the choices made so far. It is kept from one probe point to the next. */
struct memory {
    bool is_ready;
    bool has_trampolines, has_kprobes, has_batches;
    bool batches_use_graph;  /* kprobe_multi gets returns from the function graph tracer */
    bool avoids_trampolines; /* trampolines can be preempted, and kprobe_multi is there */
    /* The struct kernel_site of each function's entry or return that is probed already. Handlers on one of
     * them run in the script's order only if they all use the same mechanism. */
    struct dictionary chosen;
};

bool kernel_has_kprobe_batches(struct target *target) {
    return btf_function_id(target_kernel(target), "kprobe_multi_link_handler");
}

/* Asks BTF what the kernel was built with, since a container may lack the kernel's configuration. */
static struct memory *memory_of(struct target *target, const struct options *options) {
    struct memory *memory = target_memory(target, "kernel sites", sizeof *memory);
    if (!memory->is_ready) {
        memory->is_ready = true;
        memory->has_kprobes =
            btf_function_id(target_kernel(target), "perf_kprobe_init") ||
            access("/sys/bus/event_source/devices/kprobe", F_OK) == 0; /* older BTF leaves the function out */
        memory->has_batches = kernel_has_kprobe_batches(target);
        memory->batches_use_graph = btf_function_id(target_kernel(target), "fprobe_return");
        memory->has_trampolines =
            btf_function_id(target_kernel(target), "ftrace_find_rec_direct") &&
            !(options->denies_trampoline &&
              options->denies_trampoline(btf_function_id(target_kernel(target), "vfs_read")));
        memory->avoids_trampolines =
            memory->has_kprobes && memory->has_batches && options->may_preempt && options->may_preempt();
    }
    return memory;
}

bool kernel_has_kprobes(const struct probe_context *context) {
    return memory_of(context->target, context->options)->has_kprobes;
}

/* The index of the result in a trampoline's context, which holds the parameters in order, and then the
 * result. */
static unsigned result_word(const struct kernel_place *place) {
    struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
    unsigned words = 0;
    vector_each (parameter, &prototype.parameters)
        words += words_of(parameter->type);
    return words;
}

static bool is_scalar(const struct ctype *type) {
    return type->kind == CTYPE_VOID || type->kind == CTYPE_POINTER ||
           (type->kind == CTYPE_INTEGER && words_of(type) == 1);
}

/* Whether the type is a pointer that an fentry program may not load on Linux 6.1, whose verifier allows only
 * pointers to types that it knows how to check. */
static bool is_opaque(const struct ctype *type) {
    if (type->kind != CTYPE_POINTER)
        return false;
    const struct ctype *target = ctype_target(type);
    return !((target->kind == CTYPE_STRUCT && target->size) ||
             (target->kind == CTYPE_INTEGER && !target->is_enum));
}

/* A trampoline calls these functions before it tests for recursion, so it must not be attached to them. Linux
 * 6.1 refuses only some of them. */
static bool is_run_by_trampolines(const char *function) {
    static const char *const patterns[] = {
        "__rcu_read_*",     "rcu_read_unlock_*", "rcu_preempt_deferred_qs*", "*raise_softirq_irqoff",
        "*irq_work_queue*", "migrate_disable",   "migrate_enable",           "preempt_count_*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], function, 0) == 0)
            return true;
    return false;
}

/* The kernel attaches a trampoline by the function's name in BTF, so it cannot find a symbol with a
 * suffix. */
static bool has_suffix(const struct kernel_place *place) {
    return place->symbol && strchr(place->symbol, '.');
}

/* Whether every supported kernel can attach a trampoline to the place. */
static bool suits_trampoline(struct target *target, const struct kernel_place *place) {
    if (!place->is_entry || !place->btf_id || place->btf_misfit || has_suffix(place) ||
        is_run_by_trampolines(place->function))
        return false;
    struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
    bool suits = !prototype.is_variadic && is_scalar(prototype.result) &&
                 prototype.parameters.count <= ARGUMENT_REGISTERS;
    vector_each (parameter, &prototype.parameters)
        suits &= is_scalar(parameter->type);
    /* Linux 6.1 looks for a module's function by its name alone. */
    return suits &&
           (!image_is_module(place->image) || target_symbols_named(target, place->symbol).count == 1);
}

static struct event event_for(const struct kernel_site *data, bool is_return) {
    const struct kernel_place *place = &data->place;
    struct event event = {
        .kind = is_return ? EVENT_KRETPROBE : EVENT_KPROBE,
        .context_words = REGISTER_WORDS,
        .function = {.name = place->symbol,
                     .module = image_is_module(place->image) ? image_name(place->image) : NULL,
                     .address = place->address,
                     .in_batch = data->mechanism == BY_KPROBE_BATCH,
                     .is_on_graph = is_return && data->uses_graph},
    };
    if (data->mechanism == BY_TRAMPOLINE) {
        struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
        event.kind = is_return ? EVENT_FEXIT : EVENT_FENTRY;
        event.context_words = result_word(place) + (is_return && prototype.result->kind != CTYPE_VOID);
        event.function.btf_id = place->btf_id;
        unsigned word = 0;
        vector_each (parameter, &prototype.parameters) {
            event.opaque_words |= (unsigned)is_opaque(parameter->type) << word;
            word += words_of(parameter->type);
        }
        event.opaque_words |= (unsigned)is_opaque(prototype.result) << word;
    }
    return event;
}

static void describe_site(struct arena *arena, struct site *site, struct kernel_site *data, bool is_return) {
    site->data = data;
    site->image = image_is_module(data->place.image) ? data->place.image : NULL;
    if (is_return)
        site->frame_key = data->mechanism == BY_TRAMPOLINE ? "__context_address()"
                          : data->uses_graph               ? "__graph_frame()"
                                                           : frame_at_return(arena);
    if (site->event.kind == EVENT_FEXIT)
        site_set_number(arena, site, "result_word", result_word(&data->place));
    site_set_string(arena, site, "function", data->place.function);
    site_set_string(arena, site, "module", image_name(data->place.image));
    site_set_number(arena, site, "address", (int64_t)data->place.address);
    describe_copy(arena, site, data->place.copy);
}

static const char *point_of(struct arena *arena, const struct probe_point *point,
                            const struct kernel_place *place) {
    if (!*place->function)
        return probe_point_text(arena, point);
    const struct code_place *code = place->code ? place->code : place->head;
    const char *text = code ? code_place_text(code) : place->function;
    point = point_with_string(arena, point_without_callees(arena, point), "module", image_name(place->image));
    point = point_with_string(arena, point, "statement", text);
    if (place->code && place->code->label)
        point = point_with_string(arena, point, "label", place->code->label);
    return probe_point_text(arena, point_with_string(arena, point, "function", text));
}

/* Why fentry cannot probe the place on a kernel without kprobes, or NULL if it can. */
static const char *trampoline_obstacle(const struct memory *memory, const struct kernel_place *place) {
    if (!memory->has_trampolines)
        return "does not allow fentry either";
    if (!place->is_entry)
        return "fentry reaches only the start of a function";
    if (!place->btf_id)
        return "fentry needs BTF for the function";
    return place->btf_misfit || !has_suffix(place) ? place->btf_misfit : "fentry cannot find it by its name";
}

static const char *obstacle_to(struct arena *arena, const struct memory *memory,
                               const struct kernel_place *place) {
    const char *obstacle = memory->has_kprobes ? NULL : trampoline_obstacle(memory, place);
    if (obstacle)
        return arena_printf(arena, "this kernel has no kprobes, and %s", obstacle);
    return place->has_namesake && !place->address
               ? "several functions have its name, and /proc/kallsyms hides their addresses"
               : NULL;
}

static const char *common_guard(struct arena *arena, const struct kernel_place *place,
                                enum mechanism mechanism) {
    const char *in_lock = lock_code_guard(place->symbol ? place->symbol : place->function);
    return arena_printf(arena, "%s%s%s", in_lock ? in_lock : "", in_lock ? ";" : "",
                        mechanism == BY_KPROBE ? "__report_kprobe_misses();" : "");
}

static void add_handovers(struct arena *arena, struct site *site, const struct kernel_place *place) {
    if (!place->copy)
        return;
    vector_each (handover, &place->copy->handovers) {
        struct event event = {.kind = EVENT_KPROBE,
                              .context_words = REGISTER_WORDS,
                              .is_one_of_many = true,
                              .function = {.address = handover->address, .hands_over_to = place->address}};
        add_handover_site(arena, site, handover, event, common_guard(arena, place, BY_KPROBE));
    }
}

/* Whether kprobe_multi should replace a trampoline at the place, because trampolines can be preempted. */
static bool moves_to_batch(struct probe_context *context, const struct probe_point *point,
                           const struct kernel_place *place) {
    const struct memory *memory = memory_of(context->target, context->options);
    /* Without the graph tracer, kprobe_multi tracks a limited number of calls, which is raised by repeating
     * addresses. That is not possible if addresses are hidden, as it then takes a list of names. */
    bool needs_graph =
        point_component(point, "maxactive") || (!place->address && point_component(point, "return"));
    return memory->avoids_trampolines && place->symbol && (!needs_graph || memory->batches_use_graph) &&
           (point_component(point, "kprobe") || !kprobe_may_miss_interrupts(context, place));
}

void add_kernel_sites(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const kernel_place_list *places, bool from_pattern) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    struct memory *memory = memory_of(context->target, context->options);
    bool is_return = point_component(point, "return");
    const struct component *maxactive = point_component(point, "maxactive");
    bool has_many_places = places->count > MOST_FOR_TRAMPOLINES;
    bool batches = memory->has_batches && (has_many_places || is_return);
    bool prefers_trampoline = is_return ? !has_many_places || !batches || maxactive
                                        : !has_many_places && !point_component(point, "kprobe");
    const struct options *options = context->options;
    bool lacks_single_kprobes = !prefers_trampoline && options->denies_kprobes && options->denies_kprobes();

    vector_each (place, places) {
        const char *obstacle =
            context->script || !memory->has_kprobes ? obstacle_to(arena, memory, place) : NULL;
        if (obstacle) {
            resolution->why = arena_printf(arena, "cannot probe '%s': %s", place->function, obstacle);
            resolution->sites_left_out++;
            continue;
        }

        struct kernel_site *data = arena_new(arena, struct kernel_site);
        data->place = *place;
        data->is_from_library = point_is_from_library(point);
        const char *key = arena_printf(arena, "%s %s %" PRIx64 " %d", image_name(place->image),
                                       place->address ? "" : place->symbol, place->address, is_return);
        const struct kernel_site *earlier = place->is_entry ? dictionary_get(&memory->chosen, key) : NULL;
        bool may_batch = place->is_entry && place->symbol &&
                         (place->address || (earlier && earlier->mechanism == BY_KPROBE_BATCH));
        if (!memory->has_kprobes || ((earlier ? earlier->mechanism == BY_TRAMPOLINE
                                              : prefers_trampoline || (is_return && !may_batch) ||
                                                    (lacks_single_kprobes && !(may_batch && batches))) &&
                                     memory->has_trampolines && suits_trampoline(context->target, place)))
            data->mechanism = BY_TRAMPOLINE;
        else if (may_batch && (earlier ? earlier->mechanism == BY_KPROBE_BATCH : batches))
            data->mechanism = BY_KPROBE_BATCH;
        else
            data->mechanism = BY_KPROBE;
        if (data->mechanism == BY_TRAMPOLINE && !earlier && moves_to_batch(context, point, place))
            data->mechanism = BY_KPROBE_BATCH;
        data->uses_graph = data->mechanism == BY_KPROBE_BATCH && memory->batches_use_graph;
        /* Without the script, as while it is being translated, the choice is only a guess. */
        if (place->is_entry && context->script)
            dictionary_put(arena, &memory->chosen, key, data);

        struct event event = event_for(data, is_return);
        event.is_one_of_many = from_pattern || places->count > 1;
        event.function.maxactive = maxactive ? maxactive->argument->number : 0;
        if (is_return && !memory->has_trampolines)
            event.function.pool_calls =
                MIN(LARGEST_POOL,
                    MAX(event.function.maxactive, (int64_t)howmany(CALLS_IN_ALL_POOLS, places->count)));
        struct site *site = add_site(context, resolution, provider, point_of(arena, point, place), event);
        describe_site(arena, site, data, is_return);
        add_handovers(arena, site, place);
    }
    warn_of_sites_left_out(context, resolution);
}

bool is_return_site(const struct site *site) {
    return site->event.kind == EVENT_FEXIT || site->event.kind == EVENT_KRETPROBE;
}

const char *kernel_site_guard(struct probe_context *context, const struct site *site) {
    const struct kernel_site *data = site->data;
    const char *callers = site == data->entry ? ""
                                              : callee_guard(context->arena, data->place.code,
                                                             data->place.address, is_return_site(site));
    const char *guard =
        arena_printf(context->arena, "%s%s%s", common_guard(context->arena, &data->place, data->mechanism),
                     copy_guard(site, is_return_site(site)), callers);
    return *guard ? guard : NULL;
}

struct site *kernel_site_entry(struct probe_context *context, const struct site *site) {
    struct kernel_site *data = site->data;
    if (!is_return_site(site))
        return NULL;
    if (!data->entry) {
        struct site *entry = data->entry = arena_copy(context->arena, site, sizeof *site);
        entry->attributes.items = arena_copy(context->arena, site->attributes.items,
                                             site->attributes.count * sizeof(struct attribute));
        entry->attributes.capacity = entry->attributes.count;
        entry->event = event_for(data, false);
        entry->event.is_one_of_many = site->event.is_one_of_many;
        if (data->mechanism != BY_TRAMPOLINE)
            entry->frame_key = data->uses_graph ? register_expression(DWARF_GRAPH_FRAME) : frame_at_entry();
    }
    return data->entry;
}
