/* A uretprobe catches a function's return by replacing the return address on the stack. Go's runtime reads
 * return addresses and crashes on one that it does not know, and so does the unwinder when an exception is
 * thrown. So in Go, and where possible in C++ and Rust, each return instruction gets a uprobe instead.
 *
 * The same is done for all functions on kernels where a uretprobe would make a seccomp filter kill the
 * process. */
#include "compiler/probes/user_site.h"

#include "compiler/probes/callee_point.h"
#include "compiler/syntax/print.h"
#include "compiler/target/architecture.h"
#include "compiler/target/go.h"
#include "compiler/target/instructions.h"
#include "compiler/target/marks.h"

#include <fnmatch.h>
#include <string.h>

struct site_data {
    struct user_place place;
    bool is_go;
    bool probes_exits;      /* returns are caught by uprobes on the return instructions */
    uint64_t address;       /* of the probe, which may lie after the function's prologue */
    struct code_place code; /* where variables are evaluated, if the place has DWARF */
    cvariable_list variables;
    bool has_variables;
    bool serves_later_site; /* it is the entry site of another site */
};

/* A wildcard skips a function for these two reasons without a warning. */
static const char never_returns[] = "it has no return instruction";
static const char would_crash[] = "catching its return would crash the program";

/* Whether a uretprobe would break the function, because it returns twice or never, or reads its return
 * address. */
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

static bool may_be_unwound(const struct user_place *place) {
    return place->symbol && is_mangled(place->symbol->name);
}

/* A process may install a seccomp filter at any time, so only the kernel's behaviour is tested. */
static bool risks_seccomp(struct probe_context *context) {
    return context->options->filters_return_probes &&
           context->options->filters_return_probes(context->target);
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
    /* The kernel allows one semaphore for an address, so a probe at a mark's address must name the mark's. */
    uint64_t semaphore = count == 1 ? semaphore_of_mark_at(image, addresses[0]) : 0;
    return !semaphore || image_file_offset(image, semaphore, &event->uprobe.semaphore_offset);
}

/* Fills in the event and returns NULL, or returns why the place cannot be probed. */
static const char *choose_event(struct probe_context *context, struct site_data *data, bool is_return,
                                struct event *event) {
    struct arena *arena = context->arena;
    const struct user_place *place = &data->place;
    code_address_list addresses = {0};
    if (is_return && (data->is_go || may_be_unwound(place) || risks_seccomp(context))) {
        struct function_exits exits = place->symbol && place->symbol->size
                                          ? find_exits(place->scope->image, place->symbol)
                                          : (struct function_exits){.may_leave_otherwise = true};
        if (!exits.may_leave_otherwise && !exits.returns.count)
            return never_returns;
        if (exits.may_leave_otherwise && data->is_go)
            return "it does not always end in a return instruction of its own";
        if (exits.may_leave_otherwise && risks_seccomp(context))
            return "it may end in a jump, and on this kernel catching such a return kills any process that "
                   "has "
                   "a seccomp filter; Linux 6.12.14 and 6.13.3 fixed that";
        data->probes_exits = !exits.may_leave_otherwise;
        addresses = data->probes_exits ? exits.returns : addresses;
    }
    if (is_return && !data->probes_exits && needs_its_return_address(place))
        return would_crash;
    if (!addresses.count)
        vector_push(arena, &addresses, is_return ? place->address : data->address);
    if (!can_probe_instruction(place->scope->image, addresses.items[0]))
        return "the kernel cannot probe the instruction there";
    if (probe_may_overwrite_stack(place->scope->image, addresses.items[0]))
        return "this kernel may put a call in place of the nop there, which would overwrite the function's "
               "data";
    if (!make_event(arena, place, addresses.items, addresses.count, event))
        return "the file does not hold its code";
    event->kind = is_return ? EVENT_URETPROBE : EVENT_UPROBE;
    event->uprobe.replaces_return_address = is_return && !data->probes_exits;
    return NULL;
}

static void compute_goroutine_id_offset(const struct site *site, struct attribute *attribute) {
    uint64_t *offset = target_memory(image_target(site->image), image_name(site->image), sizeof *offset);
    if (!*offset)
        *offset = go_goroutine_id_offset(site->image);
    attribute->number = (int64_t)*offset;
}

static void describe_site(struct arena *arena, struct site *site, struct site_data *data) {
    struct image *image = data->place.scope->image;
    site->data = data;
    site->image = image;
    site_set_string(arena, site, "function", data->place.function);
    site_set_string(arena, site, "module", image_name(image));
    site_set_number(arena, site, "address", (int64_t)data->address);
    describe_copy(arena, site, data->place.copy);
    if (site->event.kind == EVENT_UPROBE)
        site_set_number(arena, site, "runs_in_file", image_executable(image)->id);
    if (data->probes_exits)
        site_set_number(arena, site, "probes_exits", true);
    if (data->place.is_indirect)
        site_set_number(arena, site, "is_indirect", true);
    if (data->is_go) {
        site_set_number(arena, site, "is_go", true);
        vector_push(arena, &site->attributes,
                    (struct attribute){.key = "goid_offset", .compute = compute_goroutine_id_offset});
    }
}

static struct site_data *new_site_data(struct arena *arena, const struct user_place *place) {
    struct image *image = place->scope->image;
    struct site_data *data = arena_new(arena, struct site_data);
    *data = (struct site_data){
        .place = *place, .is_go = is_go_code(image, place->address), .address = place->address};
    if (place->code)
        data->code = *place->code;
    if (place->symbol || place->is_indirect)
        data->address = data->place.address = probeable_entry(image, place->address);
    struct code_place body;
    if (place->symbol && data->is_go) {
        data->address = after_go_stack_check(image, place->symbol);
    } else if (place->symbol && place->code && !(place->copy && place->copy->note) &&
               find_place_after_prologue(place->code, &body) && body.address >= data->address &&
               runs_once_for_each_call(image, place->symbol, body.address) && code_place_frame(&body)) {
        data->code = body;
        data->address = body.address;
    }
    return data;
}

/* Returns the site's frame_key. Goroutines change threads and their stacks move, so Go's key uses a frame's
 * distance from the top of the stack, which stays the same. */
static const char *frame_key_of(struct arena *arena, const struct site_data *data, bool is_return) {
    struct go_function function = {0};
    if (data->is_go) {
        find_go_function(data->place.scope->image, data->place.address, &function);
        return function.is_assembly ? frame_at_entry() : "__go_frame_key()";
    }
    if (is_return)
        return data->probes_exits ? frame_at_entry() : frame_at_return(arena);
    return data->address == data->place.address ? frame_at_entry() : code_place_frame(&data->code);
}

static void add_handovers(struct arena *arena, struct site *site, const struct user_place *place) {
    if (!place->copy)
        return;
    vector_each (handover, &place->copy->handovers) {
        struct event event;
        make_event(arena, place, &handover->address, 1, &event);
        add_handover_site(arena, site, handover, event, "");
    }
}

struct site *add_user_site(struct probe_context *context, struct resolution *resolution,
                           const struct provider *provider, const struct probe_point *point,
                           const struct user_place *place) {
    struct arena *arena = context->arena;
    struct site_data *data = new_site_data(arena, place);
    const char *text = probe_point_text(arena, point);
    bool is_return = point_component(point, "return");
    struct event event;
    const char *obstacle = choose_event(context, data, is_return, &event);
    if (obstacle) {
        bool is_expected =
            (obstacle == never_returns || obstacle == would_crash) && !context->options->verbosity;
        if (!is_expected || !resolution->sites_left_out)
            resolution->why = arena_printf(arena, "cannot probe %s: %s", text, obstacle);
        resolution->sites_left_out += !is_expected;
        return NULL;
    }
    struct site *site = add_site(context, resolution, provider, text, event);
    describe_site(arena, site, data);
    add_handovers(arena, site, place);
    if (is_return) {
        site->frame_key = frame_key_of(arena, data, true);
        site->misses_returns = event.uprobe.replaces_return_address;
    } else if (place->code && !place->symbol && !data->is_go) {
        site->frame_key = code_place_frame(place->code);
        site->is_within_call = data->code.keeps_entry_values = site->frame_key;
    }
    site->call_changes_thread = data->is_go;
    return site;
}

void finish_user_sites(struct probe_context *context, struct resolution *resolution) {
    const struct site *at_risk = NULL;
    vector_each (site, &resolution->sites) {
        (*site)->event.is_one_of_many = resolution->sites.count > 1;
        if ((*site)->event.uprobe.replaces_return_address && may_be_unwound(user_site_place(*site)))
            at_risk = *site;
    }
    if (at_risk)
        report_warning(
            context->diagnostics, resolution->point->location,
            "%s ends in a jump, so its return address is replaced: an exception that passes through it "
            "will abort the program",
            user_site_place(at_risk)->function);
    warn_of_sites_left_out(context, resolution);
}

const struct user_place *user_site_place(const struct site *site) {
    return &((const struct site_data *)site->data)->place;
}

/* A return site lists the parameters too, although they are read at its entry site. */
cvariable_list user_site_variables(struct probe_context *context, const struct site *site) {
    struct site_data *data = site->data;
    if (data->has_variables || !data->place.code)
        return data->variables;
    data->has_variables = true;
    data->variables = code_place_variables(&data->code);
    cvariable_list results =
        site->event.kind == EVENT_URETPROBE ? code_place_results(data->place.code) : (cvariable_list){0};
    vector_each (result, &results)
        vector_push(context->arena, &data->variables, *result);
    withhold_result(data->place.copy, &data->variables);
    return data->variables;
}

static bool uses_entry_values(struct probe_context *context, const struct site *site) {
    cvariable_list variables = user_site_variables(context, site);
    vector_each (variable, &variables) {
        if (variable->expression && strstr(variable->expression, "@entry"))
            return true;
        vector_each (piece, &variable->pieces)
            if (strstr(piece->expression, "@entry"))
                return true;
    }
    return false;
}

static struct site *new_entry_site(struct probe_context *context, const struct site *site,
                                   struct site_data *data) {
    struct arena *arena = context->arena;
    data->serves_later_site = true;
    struct site *entry = arena_new(arena, struct site);
    *entry = (struct site){.provider = site->provider,
                           .point = site->point,
                           .frame_key = frame_key_of(arena, data, false),
                           .counts_misses = site->misses_returns && data->address == data->place.address};
    choose_event(context, data, false, &entry->event);
    entry->event.is_one_of_many = site->event.is_one_of_many;
    describe_site(arena, entry, data);
    return entry;
}

struct site *user_site_entry(struct probe_context *context, const struct site *site) {
    struct user_place start = *user_site_place(site);
    if (site->is_within_call && uses_entry_values(context, site))
        start = (struct user_place){.scope = start.scope,
                                    .address = code_place_function_start(start.code),
                                    .function = start.function};
    else if (site->event.kind != EVENT_URETPROBE)
        return NULL;
    return new_entry_site(context, site, new_site_data(context->arena, &start));
}

struct site *user_site_counter(struct probe_context *context, const struct site *site) {
    const struct user_place *place = user_site_place(site);
    struct user_place start = {.scope = place->scope, .address = place->address, .function = place->function};
    return new_entry_site(context, site, new_site_data(context->arena, &start));
}

bool user_site_global(struct probe_context *context, const struct site *site, const char *name,
                      struct cvariable *variable) {
    const struct code_place *code = user_site_place(site)->code;
    const char *why;
    return (code && code_place_global(code, name, variable) && variable->expression) ||
           (target_find_variable(context->target, site->image, name, NULL, variable, &why) &&
            variable->type->kind != CTYPE_VOID);
}

const char *user_site_missing_variable_hint(struct probe_context *context, const struct site *site) {
    if (user_site_place(site)->code)
        return site->event.kind == EVENT_URETPROBE && ((const struct site_data *)site->data)->is_go
                   ? "Go does not describe the results of a function that it can inline: use returnval()"
                   : NULL;
    const char *instead =
        site->event.kind == EVENT_URETPROBE ? "returnval()" : "long_arg(1), pointer_arg(1) and so on";
    return image_has_dwarf(site->image)
               ? arena_printf(context->arena, "DWARF does not describe this code: use %s", instead)
               : arena_printf(context->arena, "%s, or use %s", image_dwarf_remedy(site->image), instead);
}

const char *user_site_guard(struct probe_context *context, const struct site *site) {
    const char *skip = skip_if_either(context->arena, user_site_place(site)->scope->exclusion, NULL);
    const struct site_data *data = site->data;
    const char *rest = site->counts_misses ? "if (__return_is_missed()) next" : "";
    if (!data->serves_later_site)
        rest = callee_guard(context->arena, data->place.code, data->address,
                            site->event.kind == EVENT_URETPROBE);
    const char *first = copy_guard(site, site->event.kind == EVENT_URETPROBE);
    return *first || *rest ? arena_printf(context->arena, "%s%s; %s", first, skip ? skip : "", rest) : skip;
}
