/* kernel.event: the events of tracefs, with the fields of their records as variables.
 *
 * The kernel fills in a record only for a perf event, which costs more than a raw tracepoint. The events of
 * single system calls need no record: they are sites of the dispatcher that syscall.* uses. */
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/syscall_events.h"
#include "compiler/probes/tracepoint.h"
#include "compiler/syntax/print.h"
#include "compiler/target/trace_format.h"

#include <fnmatch.h>
#include <string.h>

enum {
    WORD_SIZE = 8,
    FIRST_SYSCALL_ARGUMENT = 16 /* its offset in the record */
};

static const char *const event_patterns[] = {"kernel.event(S)", NULL};

static const struct trace_format *format_of(struct probe_context *context, const struct site *site) {
    return target_trace_format(context->target, site_attribute(site, "system")->string,
                               site_attribute(site, "name")->string);
}

static void add_event(struct probe_context *context, struct resolution *resolution, const char *full_name,
                      bool is_one_of_many) {
    struct arena *arena = context->arena;
    const char *system = arena_strndup(arena, full_name, strcspn(full_name, ":"));
    const char *name = full_name + strlen(system) + 1;
    struct event event;
    /* A wildcard has found the name in tracefs, so the hundreds of system calls need no look at their
     * formats. */
    bool is_syscall = strcmp(system, "syscalls") == 0 && find_syscall_event(context, name, &event);
    const struct trace_format *format =
        is_syscall && is_one_of_many ? NULL : target_trace_format(context->target, system, name);
    if (!format && !(is_syscall && is_one_of_many))
        return;
    if (!is_syscall)
        event = (struct event){.kind = EVENT_TRACE_RECORD,
                               .context_words = format->size / WORD_SIZE,
                               .opaque_words = 1,
                               .is_one_of_many = is_one_of_many,
                               .tracepoint = {name, format->id}};
    const char *point =
        probe_point_text(arena, point_with_string(arena, resolution->point, "event", full_name));
    struct site *site = add_site(context, resolution, &trace_event_provider, point, event);
    site_set_string(arena, site, "name", name);
    site_set_string(arena, site, "system", system);
    if (!is_syscall && context->options->cgroup.id) {
        site->raw_site = find_raw_site(context, resolution->point, name, is_one_of_many);
        site_set_number(arena, site, "note", new_note_number(context->target));
    }
}

static void resolve_event(struct probe_context *context, struct resolution *resolution) {
    const char *pattern = point_string(resolution->point, "event");
    if (!has_wildcard(pattern) && strchr(pattern, ':'))
        add_event(context, resolution, pattern, false);
    if (resolution->sites.count)
        return;
    string_list events = target_trace_events(context->target);
    struct near_matches near = {.wanted = pattern};
    vector_each (event, &events) {
        if (!has_wildcard(pattern))
            near_matches_offer(&near, *event);
        else if (fnmatch(pattern, *event, 0) == 0 && strchr(*event, ':'))
            add_event(context, resolution, *event, true);
    }
    resolution->why = events.count
                          ? arena_printf(context->arena, "this kernel has no tracepoint '%s'", pattern)
                          : "cannot read the kernel's trace events from tracefs";
    resolution->hint = events.count ? near_matches_hint(context->arena, &near) : "run as root";
}

/* The kernel lets a program load neither the first word of a record, nor anything past its last field. */
static const char *record_field(struct arena *arena, const struct site *site,
                                const struct trace_field *field) {
    unsigned word = field->offset / WORD_SIZE, within = field->offset % WORD_SIZE;
    if (word >= site->event.context_words || within + field->size > WORD_SIZE)
        return arena_printf(arena, "__read_kernel(__context_address() + %u, %u)", field->offset, field->size);
    return arena_printf(arena, "(__context(%u) >>> %u)", word, 8 * within);
}

static const char *syscall_field(struct arena *arena, const struct site *site,
                                 const struct trace_field *field) {
    if (field->offset < FIRST_SYSCALL_ARGUMENT)
        return site->event.kind == EVENT_SYSCALL_ENTER ? "__context(1)"
                                                       : "__saved_syscall_number(__context(0))";
    if (site->event.kind == EVENT_SYSCALL_EXIT)
        return "__context(1)";
    return syscall_register(arena, (field->offset - FIRST_SYSCALL_ARGUMENT) / WORD_SIZE);
}

static struct cvariable variable_of_field(struct arena *arena, const struct site *site,
                                          const struct trace_field *field) {
    struct cvariable variable = {.name = field->name, .type = field->type, .survives_return = true};
    variable.is_parameter = true;
    variable.in_memory = field->type->kind == CTYPE_ARRAY;
    if (site->event.kind != EVENT_TRACE_RECORD)
        variable.expression = syscall_field(arena, site, field);
    else if (variable.in_memory)
        variable.expression = arena_printf(arena, "__context_address() + %u", field->offset);
    else if (field->is_dynamic)
        variable.expression =
            arena_printf(arena, "__context_address() + (%s & 0xffff)", record_field(arena, site, field));
    else
        variable.expression = record_field(arena, site, field);
    return variable;
}

static cvariable_list event_variables(struct probe_context *context, const struct site *site) {
    const struct trace_format *format = format_of(context, site);
    cvariable_list variables = {0};
    for (size_t i = 0; format && i < format->fields.count; i++) {
        const struct trace_field *field = &format->fields.items[i];
        /* The kernel overwrites the common fields before it calls a BPF program. */
        if (field->offset >= WORD_SIZE && (site->event.kind == EVENT_TRACE_RECORD || !field->is_dynamic))
            vector_push(context->arena, &variables, variable_of_field(context->arena, site, field));
    }
    return variables;
}

static const char *event_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    return lock_code_guard(site_attribute(site, "name")->string);
}

const struct provider trace_event_provider = {
    .patterns = event_patterns,
    .resolve = resolve_event,
    .variables = event_variables,
    .guard = event_guard,
};
