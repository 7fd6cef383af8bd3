/* A trampoline (fentry and fexit) is the cheapest way to a function for each hit, and never runs out of room
 * for returns, but it takes a program of its own. So a few functions get trampolines, and a crowd gets
 * kprobes, which share one program. The choice decides where the variables are, so it is made here. */
#include "compiler/probes/kernel_site.h"

#include "compiler/base/dictionary.h"
#include "compiler/probes/point_text.h"
#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"

#include <string.h>

enum {
    MOST_FOR_TRAMPOLINES = 16,
    MOST_TRAMPOLINE_WORDS = 12
};

enum mechanism {
    BY_TRAMPOLINE,
    BY_KPROBE,
    BY_KPROBE_BATCH,
};

struct site_data {
    struct kernel_place place;
    enum mechanism mechanism;
    struct site *entry;
};

struct memory {
    bool is_ready;
    bool has_trampolines, has_kprobes;
    /* Handlers run in order only if one mechanism serves them all: struct site_data by place and end. */
    struct dictionary chosen;
};

/* BTF tells what was built in, and is there even in a container that lacks the configuration. */
static struct memory *memory_of(struct target *target, const struct options *options) {
    struct memory *memory = target_memory(target, "kernel sites", sizeof *memory);
    if (!memory->is_ready) {
        memory->is_ready = true;
        memory->has_trampolines =
            btf_function_id(target_kernel(target), "ftrace_find_rec_direct") &&
            !(options->denies_trampoline &&
              options->denies_trampoline(btf_function_id(target_kernel(target), "vfs_read")));
        memory->has_kprobes = btf_function_id(target_kernel(target), "perf_kprobe_init");
    }
    return memory;
}

static bool can_batch(struct target *target, bool is_return) {
    struct image *kernel = target_kernel(target);
    /* Where returns come from the function graph tracer, the stack pointer may not pair them with calls. */
    return btf_function_id(kernel, "kprobe_multi_link_handler") &&
           !(is_return && btf_function_id(kernel, "fprobe_return"));
}

/* A trampoline saves the parameters' words in order, and then the result. */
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

/* Whether every kernel can build a trampoline for it. */
static bool suits_trampoline(struct target *target, const struct kernel_place *place) {
    if (!place->is_entry || !place->btf_id || place->btf_misfit)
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

static struct event event_for(const struct site_data *data, bool is_return) {
    const struct kernel_place *place = &data->place;
    struct event event = {
        .kind = is_return ? EVENT_KRETPROBE : EVENT_KPROBE,
        .context_words = REGISTER_WORDS,
        .function = {.name = place->symbol,
                     .module = image_is_module(place->image) ? image_name(place->image) : NULL,
                     .offset = place->offset,
                     .address = place->address,
                     .in_batch = data->mechanism == BY_KPROBE_BATCH},
    };
    if (data->mechanism == BY_TRAMPOLINE) {
        struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
        event.kind = is_return ? EVENT_FEXIT : EVENT_FENTRY;
        event.context_words = result_word(place) + (is_return && prototype.result->kind != CTYPE_VOID);
        event.function.btf_id = place->btf_id;
    }
    return event;
}

static void compute_address(const struct site *site, struct attribute *attribute) {
    const struct kernel_place *place = &((const struct site_data *)site->data)->place;
    attribute->number =
        (int64_t)(place->address ? place->address
                                 : target_symbol_address(image_target(place->image), place->symbol));
}

static void describe_site(struct arena *arena, struct site *site, struct site_data *data, bool is_return) {
    site->data = data;
    site->image = image_is_module(data->place.image) ? data->place.image : NULL;
    if (is_return)
        site->frame_key = data->mechanism == BY_TRAMPOLINE ? "__context_address()" : frame_at_return;
    if (site->event.kind == EVENT_FEXIT)
        site_set_number(arena, site, "result_word", result_word(&data->place));
    site_set_string(arena, site, "function", data->place.function);
    site_set_string(arena, site, "module", image_name(data->place.image));
    vector_push(arena, &site->attributes, (struct attribute){.key = "address", .compute = compute_address});
}

static const char *point_of(struct arena *arena, const struct probe_point *point,
                            const struct kernel_place *place) {
    if (!place->symbol)
        return probe_point_text(arena, point);
    point = point_with_string(arena, point, "module", image_name(place->image));
    return probe_point_text(arena, point_with_string(arena, point, "function", place->function));
}

/* What a kernel without kprobes cannot do, or NULL. */
static const char *trampoline_obstacle(const struct memory *memory, const struct kernel_place *place) {
    if (!memory->has_trampolines)
        return "does not allow fentry either";
    if (!place->is_entry)
        return "fentry reaches only the start of a function";
    if (!place->btf_id)
        return "fentry needs BTF for the function";
    return place->btf_misfit;
}

void add_kernel_sites(struct probe_context *context, struct resolution *resolution,
                      const struct provider *provider, const kernel_place_list *places, bool from_pattern) {
    struct arena *arena = context->arena;
    const struct probe_point *point = resolution->point;
    struct memory *memory = memory_of(context->target, context->options);
    bool is_return = point_component(point, "return");
    /* A kprobe that BPF makes has no setting for .maxactive, and a trampoline needs none. */
    bool is_crowd = places->count > MOST_FOR_TRAMPOLINES && !point_component(point, "maxactive");
    bool wants_registers = point_component(point, "kprobe") && !is_return;
    bool batches = places->count > MOST_FOR_TRAMPOLINES && can_batch(context->target, is_return);
    size_t unreachable = 0;

    vector_each (place, places) {
        const char *obstacle = memory->has_kprobes ? NULL : trampoline_obstacle(memory, place);
        if (obstacle) {
            resolution->why = arena_printf(arena, "cannot probe '%s': this kernel has no kprobes, and %s",
                                           place->function, obstacle);
            unreachable++;
            continue;
        }

        struct site_data *data = arena_new(arena, struct site_data);
        data->place = *place;
        const char *key =
            arena_printf(arena, "%s %s %d", image_name(place->image), place->function, is_return);
        const struct site_data *earlier = place->is_entry ? dictionary_get(&memory->chosen, key) : NULL;
        bool may_batch = place->is_entry && place->address;
        if (!memory->has_kprobes ||
            ((earlier ? earlier->mechanism == BY_TRAMPOLINE : !is_crowd && !wants_registers) &&
             memory->has_trampolines && suits_trampoline(context->target, place)))
            data->mechanism = BY_TRAMPOLINE;
        else if (may_batch && (earlier ? earlier->mechanism == BY_KPROBE_BATCH : batches))
            data->mechanism = BY_KPROBE_BATCH;
        else
            data->mechanism = BY_KPROBE;
        if (place->is_entry)
            dictionary_put(arena, &memory->chosen, key, data);

        struct event event = event_for(data, is_return);
        event.is_one_of_many = from_pattern || places->count > 1;
        describe_site(arena, add_site(context, resolution, provider, point_of(arena, point, place), event),
                      data, is_return);
    }
    if (unreachable && unreachable < places->count)
        report_warning(context->diagnostics, point->location,
                       "%zu of these %zu sites cannot be probed on a kernel without kprobes", unreachable,
                       places->count);
}

struct site *kernel_site_entry(struct probe_context *context, const struct site *site) {
    struct site_data *data = site->data;
    if (site->event.kind != EVENT_FEXIT && site->event.kind != EVENT_KRETPROBE)
        return NULL;
    if (!data->entry) {
        struct site *entry = data->entry = arena_copy(context->arena, site, sizeof *site);
        entry->attributes.items = arena_copy(context->arena, site->attributes.items,
                                             site->attributes.count * sizeof(struct attribute));
        entry->attributes.capacity = entry->attributes.count;
        entry->event = event_for(data, false);
        entry->event.is_one_of_many = site->event.is_one_of_many;
        if (data->mechanism != BY_TRAMPOLINE)
            entry->frame_key = frame_at_entry;
    }
    return data->entry;
}

static struct cvariable locate_in_trampoline(struct arena *arena, struct prototype *prototype) {
    unsigned word = 0;
    vector_each (parameter, &prototype->parameters) {
        parameter->survives_return = true;
        if (words_of(parameter->type) == 1 && word < MOST_TRAMPOLINE_WORDS)
            parameter->expression = arena_printf(arena, "__context(%u)", word);
        else
            parameter->why_unavailable = "it is a struct that is not passed in one register";
        word += words_of(parameter->type);
    }
    struct cvariable result = locate_result(prototype->result);
    if (result.expression)
        result.expression = arena_printf(arena, "__context(%u)", word);
    return result;
}

cvariable_list kernel_site_variables(struct probe_context *context, const struct site *site) {
    const struct site_data *data = site->data;
    const struct kernel_place *place = &data->place;
    if (!place->is_entry || !place->btf_id)
        return (cvariable_list){0};

    struct prototype prototype = btf_function_prototype(place->image, place->btf_id);
    struct cvariable result = locate_result(prototype.result);
    if (data->mechanism == BY_TRAMPOLINE)
        result = locate_in_trampoline(context->arena, &prototype);
    else
        locate_parameters(context->arena, &prototype);

    cvariable_list variables = prototype.parameters;
    if (site != data->entry && site->frame_key && prototype.result->kind != CTYPE_VOID)
        vector_push(context->arena, &variables, result);
    if (place->btf_misfit)
        vector_each (variable, &variables) {
            variable->expression = NULL;
            variable->why_unavailable = arena_printf(context->arena, "%s; %s", place->btf_misfit,
                                                     kernel_debug_package_hint(context->target));
        }
    return variables;
}

const char *kernel_site_missing_variable_hint(struct probe_context *context, const struct site *site) {
    const struct kernel_place *place = &((const struct site_data *)site->data)->place;
    const char *missing = place->btf_id ? "BTF has only parameters; for locals and globals"
                                        : "BTF does not describe this function; for its variables";
    return arena_printf(context->arena, "%s, %s", missing, kernel_debug_package_hint(context->target));
}
