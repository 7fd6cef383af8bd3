/* Probes that exchange text with the user: input.char, input.line and procfs files.
 *
 * The session runs their handlers, and passes the text through control.exchange. A handler can leave early by
 * `next`, so $value is a global. After each read, a probe in tapsets/procfs.stp sends its value back. */
#include "compiler/probes/registry.h"

#include <string.h>

static void resolve_input(struct probe_context *context, struct resolution *resolution) {
    enum event_kind kind = point_component(resolution->point, "line") ? EVENT_INPUT_LINE : EVENT_INPUT_CHAR;
    add_site(context, resolution, &input_provider, NULL, (struct event){.kind = kind});
}

static string_list input_variable_names(struct probe_context *context, const struct site *site) {
    string_list names = {0};
    vector_push(context->arena, &names, site->event.kind == EVENT_INPUT_LINE ? "line" : "char");
    return names;
}

static const char *input_variable(struct probe_context *context, const struct site *site, const char *name) {
    return strcmp(name, input_variable_names(context, site).items[0]) == 0 ? "__exchange_take()" : NULL;
}

const struct provider input_provider = {
    .patterns = (const char *const[]){"input.char", "input.line", NULL},
    .resolve = resolve_input,
    .script_variable = input_variable,
    .script_variable_names = input_variable_names,
};

#define ACCESS_PATTERNS(file) file ".read", file ".read.maxsize(N)", file ".write"
static const char *const procfs_patterns[] = {
    ACCESS_PATTERNS("procfs"),
    ACCESS_PATTERNS("procfs.umask(N)"),
    ACCESS_PATTERNS("procfs(S)"),
    ACCESS_PATTERNS("procfs(S).umask(N)"),
    NULL,
};

/* Whether a relative path stays below its directory, and has no empty, "." or ".." component. */
static bool stays_below(struct arena *arena, const char *path) {
    const char *framed = arena_printf(arena, "/%s/", path);
    return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
}

static void resolve_procfs(struct probe_context *context, struct resolution *resolution) {
    const struct node *path = resolution->point->components.items[0].argument;
    const struct component *umask = point_component(resolution->point, "umask");
    const struct component *max_size = point_component(resolution->point, "maxsize");
    bool is_read = point_component(resolution->point, "read");

    struct event event = {.kind = is_read ? EVENT_FILE_READ : EVENT_FILE_WRITE};
    event.file.path = path ? path->text : "command";
    event.file.mode = umask ? (is_read ? 0444 : 0222) & ~umask->argument->number : 0;
    event.file.max_size = max_size ? max_size->argument->number : INT64_MAX;
    if (!stays_below(context->arena, event.file.path))
        resolution->why = "a procfs path is relative, and has no empty, '.' or '..' part";
    else if (event.file.max_size <= 0)
        resolution->why = "maxsize takes a number above 0";
    else
        add_site(context, resolution, &procfs_provider, NULL, event);
}

static cvariable_list procfs_variables(struct probe_context *context, const struct site *site) {
    (void)site;
    cvariable_list variables = {0};
    vector_push(context->arena, &variables,
                (struct cvariable){.name = "value", .expression = "__procfs_value"});
    return variables;
}

static const char *procfs_guard(struct probe_context *context, const struct site *site) {
    (void)context;
    (void)site;
    return "__procfs_value = __exchange_take()";
}

const struct provider procfs_provider = {
    .patterns = procfs_patterns,
    .resolve = resolve_procfs,
    .variables = procfs_variables,
    .guard = procfs_guard,
};

static void resolve_reply(struct probe_context *context, struct resolution *resolution) {
    add_site(context, resolution, &procfs_reply_provider, NULL, (struct event){.kind = EVENT_FILE_REPLY});
}

const struct provider procfs_reply_provider = {
    .patterns = (const char *const[]){"__procfs_reply", NULL},
    .resolve = resolve_reply,
};
