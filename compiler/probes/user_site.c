/* The kernel catches a function's return by replacing the return address on the stack. Go's runtime reads
 * those addresses, and dies of one that it does not know, so there the return instructions are probed. */
#include "compiler/probes/user_site.h"

#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"
#include "compiler/target/go.h"
#include "compiler/target/instructions.h"

#include <fnmatch.h>
#include <inttypes.h>

struct site_data {
    struct user_place place;
    bool is_go;
    cvariable_list variables;
    bool has_variables;
};

/* Goroutines change threads and their stacks move, but a frame keeps its distance from the stack's top. */
static const char go_frame_key[] = "__go_frame_key()";

/* These return twice or never, or use the return address for something else. */
static bool needs_its_return_address(const struct user_place *place) {
    static const char *const patterns[] = {
        "*setjmp",     "*vfork",    "*getcontext", "*swapcontext",  "__start_context", "_dl_runtime_*",
        "__restore_*", "_Unwind_*", "__cxa_throw", "__cxa_rethrow", "*mcount",         "__fentry__",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], place->function, 0) == 0)
            return true;
    return place->address == image_executable(place->scope->image)->header.e_entry;
}

/* Fails if the file does not hold one of the addresses. */
static bool make_event(struct arena *arena, const struct user_place *place, const uint64_t *addresses,
                       size_t count, struct event *event) {
    struct image *image = place->scope->image;
    uint64_t *offsets = arena_array(arena, uint64_t, count);
    *event = (struct event){.kind = EVENT_UPROBE,
                            .context_words = REGISTER_WORDS,
                            .uprobe = {.path = image_executable(image)->path,
                                       .offsets = offsets,
                                       .offset_count = count,
                                       .pid = place->scope->pid}};
    for (size_t i = 0; i < count; i++)
        if (!image_file_offset(image, addresses[i], &offsets[i]))
            return false;
    return !place->semaphore || image_file_offset(image, place->semaphore, &event->uprobe.semaphore_offset);
}

static uint64_t probed_address(const struct site_data *data) {
    const struct user_place *place = &data->place;
    return data->is_go && place->symbol ? after_go_stack_check(place->scope->image, place->symbol)
                                        : place->address;
}

/* Returns NULL, or why there can be no such event. */
static const char *choose_event(struct arena *arena, const struct site_data *data, bool is_return,
                                struct event *event) {
    const struct user_place *place = &data->place;
    code_address_list addresses = {0};
    if (is_return && data->is_go) {
        struct function_exits exits =
            place->symbol ? find_exits(place->scope->image, place->symbol) : (struct function_exits){0};
        if (!exits.returns.count)
            return "it has no return instruction";
        if (exits.may_leave_otherwise)
            return "it does not always end in a return instruction of its own";
        addresses = exits.returns;
    } else if (is_return && needs_its_return_address(place)) {
        return "catching its return would crash the program";
    } else {
        vector_push(arena, &addresses, probed_address(data));
    }
    if (!make_event(arena, place, addresses.items, addresses.count, event))
        return "the file does not hold its code";
    event->kind = is_return ? EVENT_URETPROBE : EVENT_UPROBE;
    event->uprobe.replaces_return_address = is_return && !data->is_go;
    return NULL;
}

static void describe_site(struct arena *arena, struct site *site, struct site_data *data) {
    struct image *image = data->place.scope->image;
    site->data = data;
    site->image = image;
    site_set_string(arena, site, "function", data->place.function);
    site_set_string(arena, site, "module", image_name(image));
    site_set_number(arena, site, "address", (int64_t)probed_address(data));
    if (site->event.kind == EVENT_UPROBE)
        site_set_number(arena, site, "runs_in_file", image_executable(image)->id);
    if (data->is_go)
        site_set_number(arena, site, "is_go", true);
}

static struct site_data *new_site_data(struct arena *arena, const struct user_place *place) {
    struct site_data *data = arena_new(arena, struct site_data);
    data->place = *place;
    data->is_go = is_go_code(place->scope->image, place->address);
    return data;
}

struct site *add_user_site(struct probe_context *context, struct resolution *resolution,
                           const struct provider *provider, const struct probe_point *point,
                           const struct user_place *place) {
    struct arena *arena = context->arena;
    struct site_data *data = new_site_data(arena, place);
    const char *text = probe_point_text(arena, point);
    bool is_return = point_component(point, "return");
    struct event event;
    const char *obstacle = choose_event(arena, data, is_return, &event);
    if (obstacle) {
        resolution->why = arena_printf(arena, "cannot probe %s: %s", text, obstacle);
        return NULL;
    }
    struct site *site = add_site(context, resolution, provider, text, event);
    describe_site(arena, site, data);
    if (is_return)
        site->frame_key = data->is_go ? go_frame_key : frame_at_return;
    site->call_changes_thread = data->is_go;
    return site;
}

void allow_some_failures(struct resolution *resolution) {
    vector_each (site, &resolution->sites)
        (*site)->event.is_one_of_many = resolution->sites.count > 1;
}

const struct user_place *user_site_place(const struct site *site) {
    return &((const struct site_data *)site->data)->place;
}

struct site *user_site_entry(struct probe_context *context, const struct site *site) {
    if (site->event.kind != EVENT_URETPROBE)
        return NULL;
    struct site_data *data = new_site_data(context->arena, user_site_place(site));
    struct site *entry = arena_new(context->arena, struct site);
    *entry = (struct site){.provider = site->provider,
                           .point = site->point,
                           .frame_key = data->is_go ? go_frame_key : frame_at_entry};
    choose_event(context->arena, data, false, &entry->event);
    entry->event.is_one_of_many = site->event.is_one_of_many;
    describe_site(context->arena, entry, data);
    return entry;
}

/* A call's parameters are read at its entry site, but they are listed here too. */
cvariable_list user_site_variables(struct probe_context *context, const struct site *site) {
    struct site_data *data = site->data;
    const struct code_place *code = data->place.code;
    if (data->has_variables || !code)
        return data->variables;
    data->has_variables = true;
    data->variables = code_place_variables(code);
    struct cvariable result;
    if (site->event.kind == EVENT_URETPROBE && code_place_result(code, &result))
        vector_push(context->arena, &data->variables, result);
    return data->variables;
}

bool user_site_global(struct probe_context *context, const struct site *site, const char *name,
                      struct cvariable *variable) {
    const struct code_place *code = user_site_place(site)->code;
    const char *why;
    return (code && code_place_global(code, name, variable) && variable->expression) ||
           target_find_variable(context->target, site->image, name, NULL, variable, &why);
}

const char *user_site_missing_variable_hint(struct probe_context *context, const struct site *site) {
    if (user_site_place(site)->code)
        return NULL;
    const char *instead = site->event.kind == EVENT_URETPROBE ? "returnval()" : "long_arg(1) and its kin";
    return image_has_dwarf(site->image)
               ? arena_printf(context->arena, "DWARF does not describe this code: use %s", instead)
               : arena_printf(context->arena, "install the debuginfo of %s, or use %s",
                              image_name(site->image), instead);
}

const char *user_site_guard(struct probe_context *context, const struct site *site) {
    return skip_if_either(context->arena, user_site_place(site)->scope->exclusion, NULL);
}
