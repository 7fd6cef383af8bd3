/* syscall.NAME, its other spellings such as nd_syscall.NAME, and syscall_any.
 *
 * Each system call has one site for 64-bit callers and one for 32-bit callers. Attributes say which registers
 * hold the arguments, so the same script text reads them at both. The sites of a wildcard also get the call's
 * name and the kinds of its arguments from attributes, and so they all share one handler. A call that the
 * script names gets script text of its own. */
#include "compiler/probes/registry.h"
#include "compiler/probes/syscall/catalog.h"
#include "compiler/probes/syscall/variables.h"
#include "compiler/probes/syscall_events.h"
#include "compiler/target/kernel.h"

#include <fnmatch.h>
#include <string.h>

static const char *const families[] = {"syscall",    "nd_syscall",  "tp_syscall",
                                       "dw_syscall", "nd1_syscall", "nd2_syscall"};

struct syscall_site {
    const struct syscall *call; /* NULL for syscall_any */
    bool from_wildcard;
    struct script_variables variables; /* filled on first use */
};

static const struct syscall_catalog *catalog_of(struct probe_context *context) {
    struct syscall_catalog *catalog = target_memory(context->target, "system calls", sizeof *catalog);
    if (!catalog->codes)
        *catalog = *build_syscall_catalog(context->arena);
    return catalog;
}

static const syscall_list *calls_of(struct probe_context *context, const char *probe) {
    return dictionary_get(&catalog_of(context)->calls_by_probe, probe);
}

static void list_family(struct probe_context *context, const char *family, string_list *patterns) {
    struct arena *arena = context->arena;
    vector_each (probe, &catalog_of(context)->probes) {
        vector_push(arena, patterns, arena_printf(arena, "%s.%s", family, *probe));
        vector_push(arena, patterns, arena_printf(arena, "%s.%s.return", family, *probe));
        vector_push(arena, patterns, arena_printf(arena, "%s.%s.return.maxactive(N)", family, *probe));
    }
}

static string_list list_syscall_patterns(struct probe_context *context, const char *first) {
    string_list patterns = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (fnmatch(first, families[i], 0) == 0)
            list_family(context, families[i], &patterns);
    vector_push(context->arena, &patterns, "syscall_any");
    vector_push(context->arena, &patterns, "syscall_any.return");
    return patterns;
}

/* Packs a byte for each word of the arguments: the index in struct pt_regs of the register that holds it. */
static int64_t packed_registers(const struct syscall *call) {
    const char *order = call->layout ? call->layout->order : "012345";
    int64_t packed = 0;
    for (size_t i = 0; order[i]; i++)
        packed |= (int64_t)syscall_abis[call->abi].registers[order[i] - '0'] << (8 * i);
    return packed;
}

static uint32_t string_registers(const struct syscall *call) {
    uint32_t packed = 0;
    bool is_narrow = syscall_abis[call->abi].word_size < 8;
    vector_each (argument, &call->arguments)
        if (argument->kind->type == ARGUMENT_STRING)
            packed = packed << 8 | (uint8_t)(packed_registers(call) >> 8 * argument->word) << 1 |
                     (is_narrow ? STRING_REGISTER_IS_NARROW : 0);
    return packed;
}

static int syscall_key(const struct syscall *call) {
    if (!call)
        return EVERY_SYSCALL;
    return call->number == NO_SYSCALL ? NO_SYSCALL : SYSCALL_KEY(call->number, call->abi == SYSCALL_COMPAT);
}

static struct event syscall_event(bool returning, const struct syscall *call) {
    return (struct event){
        .kind = returning ? EVENT_SYSCALL_EXIT : EVENT_SYSCALL_ENTER,
        .context_words = 2,
        .syscall = {.key = syscall_key(call), .string_registers = call ? string_registers(call) : 0},
    };
}

/* tracefs names a call after the kernel's function, which for some differs from the name in the table. */
static const char *const renamed_calls[][2] = {
    {"newstat", "stat"},   {"newlstat", "lstat"},      {"newfstat", "fstat"},
    {"newuname", "uname"}, {"sendfile64", "sendfile"}, {"umount", "umount2"},
};

static const struct syscall *native_call(struct probe_context *context, const char *kernel_name) {
    struct dictionary *calls = target_memory(context->target, "native system calls", sizeof *calls);
    if (!calls->count)
        vector_each (probe, &catalog_of(context)->probes)
            vector_each (call, calls_of(context, *probe))
                if ((*call)->abi != SYSCALL_COMPAT && (*call)->number != NO_SYSCALL)
                    dictionary_put(context->arena, calls, (*call)->kernel_name, (void *)*call);
    for (size_t i = 0; i < COUNT_OF(renamed_calls); i++)
        if (strcmp(kernel_name, renamed_calls[i][0]) == 0)
            return dictionary_get(calls, renamed_calls[i][1]);
    return dictionary_get(calls, kernel_name);
}

bool find_syscall_event(struct probe_context *context, const char *name, struct event *event) {
    bool returning = strncmp(name, "sys_exit_", strlen("sys_exit_")) == 0;
    if (!returning && strncmp(name, "sys_enter_", strlen("sys_enter_")) != 0)
        return false;
    const struct syscall *call = native_call(context, name + strlen(returning ? "sys_exit_" : "sys_enter_"));
    if (!call)
        return false;
    *event = syscall_event(returning, call);
    event->syscall.sees_earlier_calls = true;
    return true;
}

const char *syscall_register(struct arena *arena, unsigned index) {
    return index < SYSCALL_WORDS
               ? arena_printf(arena, "__argument_register(%d)", syscall_abis[SYSCALL_NATIVE].registers[index])
               : NULL;
}

static void describe_kinds(struct probe_context *context, struct site *site, const struct syscall *call) {
    int64_t packed[SYSCALL_WORDS / CODES_PER_ATTRIBUTE] = {0};
    uint64_t forms = 0;
    vector_each (argument, &call->arguments) {
        unsigned code = catalog_of(context)->codes[argument->kind - argument_kinds];
        packed[argument->word / CODES_PER_ATTRIBUTE] |=
            (int64_t)code << (argument->word % CODES_PER_ATTRIBUTE * KIND_CODE_BITS);
        forms |= form_bit(code);
    }
    site_set_number(context->arena, site, "forms", (int64_t)forms);
    site_set_number(context->arena, site, "word_count", call->word_count);
    site_set_number(context->arena, site, "first_kinds", packed[0]);
    site_set_number(context->arena, site, "last_kinds", packed[1]);
}

/* Sets the attributes that the files in tapsets/syscall read. */
static void describe_call(struct arena *arena, struct site *site, const struct syscall *call) {
    const struct syscall_abi *abi = &syscall_abis[call->abi];
    site_set_string(arena, site, "function",
                    arena_printf(arena, "%s%s", abi->function_prefix, call->kernel_name));
    site_set_string(arena, site, "syscall", call->name);
    site_set_string(arena, site, "kernel_name", call->kernel_name);
    site_set_number(arena, site, "word_size", abi->word_size);
    site_set_number(arena, site, "word_mask", abi->word_size == 8 ? -1 : (int64_t)UINT32_MAX);
    site_set_number(arena, site, "replaces_registers", call->row->replaces_registers);
    site_set_number(arena, site, "time_size", call->has_long_time ? 8 : abi->word_size);
    site_set_number(arena, site, "registers", packed_registers(call));
    site_set_number(arena, site, "in_block", call->layout && call->layout->in_block);
    site_set_number(arena, site, "result_format", call->row->result + 1);
    site_set_number(arena, site, "returns_twice", call->row->returns_twice);
}

static void add_syscall_site(struct probe_context *context, struct resolution *resolution,
                             const struct syscall *call) {
    bool returning = point_component(resolution->point, "return") != NULL;
    struct site *site =
        add_site(context, resolution, &syscall_provider, NULL, syscall_event(returning, call));
    struct syscall_site *data = arena_new(context->arena, struct syscall_site);
    *data = (struct syscall_site){.call = call, .from_wildcard = resolution->from_wildcard};
    site->data = data;
    /* In SystemTap, tp_syscall is the bare tracepoint, so its return fires even if the entry was not seen. */
    site->event.syscall.sees_earlier_calls = point_component(resolution->point, "tp_syscall") != NULL;
    if (call) {
        describe_call(context->arena, site, call);
        describe_kinds(context, site, call);
    }
}

static void resolve_syscall(struct probe_context *context, struct resolution *resolution) {
    const struct component *components = resolution->point->components.items;
    if (strcmp(components[0].name, "syscall_any") == 0) {
        add_syscall_site(context, resolution, NULL);
        return;
    }
    const struct syscall *first = calls_of(context, components[1].name)->items[0];
    if (resolution->from_wildcard && first->number == NO_SYSCALL) {
        resolution->why =
            arena_printf(context->arena, "this architecture has no system call %s", first->name);
        return;
    }
    if (resolution->from_wildcard && point_component(resolution->point, "return") &&
        first->row->never_returns)
        return;
    /* A call may have several names, but a wildcard must match it only once. */
    vector_each (call, calls_of(context, components[1].name))
        if (!resolution->from_wildcard || strcmp((*call)->probe, components[1].name) == 0)
            add_syscall_site(context, resolution, *call);
    resolution->why = arena_printf(context->arena, "wildcards reach %s as %s.%s", components[1].name,
                                   components[0].name, first->probe);
}

static bool is_return(const struct site *site) {
    return site->event.kind == EVENT_SYSCALL_EXIT;
}

static struct site *syscall_entry_site(struct probe_context *context, const struct site *site) {
    if (!is_return(site))
        return NULL;
    const struct syscall_site *data = site->data;
    struct site *entry = arena_copy(context->arena, site, sizeof(*site));
    entry->event.kind = EVENT_SYSCALL_ENTER;
    entry->attributes.capacity = entry->attributes.count; /* so that adding one copies them */
    entry->data = arena_copy(context->arena,
                             &(struct syscall_site){.call = data->call, .from_wildcard = data->from_wildcard},
                             sizeof(*data));
    return entry;
}

static const struct script_variables *variables_of(struct probe_context *context, const struct site *site) {
    struct syscall_site *data = site->data;
    if (data->variables.names.count == 0)
        data->variables =
            syscall_script_variables(context->arena, data->call, is_return(site), data->from_wildcard);
    return &data->variables;
}

static const char *syscall_script_variable(struct probe_context *context, const struct site *site,
                                           const char *name) {
    const struct syscall_site *data = site->data;
    const char *text =
        common_variable(context->arena, data->call, is_return(site), data->from_wildcard, name);
    if (text || !data->call || !may_have_variable(data->call, is_return(site), name))
        return text;
    return dictionary_get(&variables_of(context, site)->texts, name);
}

static string_list syscall_script_variable_names(struct probe_context *context, const struct site *site) {
    return variables_of(context, site)->names;
}

static cvariable_list syscall_variables(struct probe_context *context, const struct site *site) {
    const struct syscall_site *data = site->data;
    return syscall_c_variables(context->arena, context->target, data->call, is_return(site));
}

/* Skips the return of a new thread from its parent's fork or clone, since that thread never made the call. */
static const char *syscall_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    const struct syscall_site *data = site->data;
    if (!is_return(site) || !data->call || !(data->from_wildcard || data->call->row->returns_twice))
        return NULL;
    return "if (__context(1) == 0 && __site_number(\"returns_twice\")) next";
}

const struct provider syscall_provider = {
    .list_patterns = list_syscall_patterns,
    .resolve = resolve_syscall,
    .variables = syscall_variables,
    .entry_site = syscall_entry_site,
    .script_variable = syscall_script_variable,
    .script_variable_names = syscall_script_variable_names,
    .guard = syscall_guard,
};
