/* python3.module().function(): calls, returns and lines of Python code.
 *
 * The probes are on the interpreter's USDT marks, which fire for all Python code, so each handler starts by
 * comparing the file and the function with the point's patterns. tapsets/python.stp reads what the marks do
 * not pass. */
#include "compiler/probes/point_text.h"
#include "compiler/probes/registry.h"
#include "compiler/probes/user_site.h"
#include "compiler/syntax/print.h"
#include "compiler/target/marks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const python_patterns[] = {
    "python3.module(S).function(S)",
    "python3.module(S).function(S).call",
    "python3.module(S).function(S).return",
    NULL,
};

/* Every mark has these arguments. */
enum mark_argument {
    ARGUMENT_FILE,
    ARGUMENT_FUNCTION,
    ARGUMENT_LINE,
    ARGUMENT_COUNT,
};

/* The parts of "function@file:lines". `lines` starts with its : or +. */
struct function_pattern {
    const char *function, *file, *lines;
};

/* The `detail` of a site's place. */
struct python_site {
    const char *arguments[ARGUMENT_COUNT]; /* script expressions */
    const char *mismatch;                  /* a script condition that holds for other code */
};

static struct function_pattern split_pattern(struct arena *arena, const char *text) {
    struct function_pattern pattern = {.function = arena_strndup(arena, text, strcspn(text, "@"))};
    const char *file = strchr(text, '@');
    if (file) {
        size_t length = strcspn(++file, ":+");
        pattern.file = arena_strndup(arena, file, length);
        pattern.lines = file[length] ? file + length : NULL;
    }
    return pattern;
}

/* Turns a shell pattern into a regular expression. `any` is what ? becomes, and `dot` what a dot becomes. */
static const char *regex_of(struct arena *arena, const char *pattern, const char *any, const char *dot) {
    const char *regex = "";
    for (const unsigned char *at = (const unsigned char *)pattern; *at; at++) {
        const char *part = *at == '*'                  ? arena_printf(arena, "%s*", any)
                           : *at == '?'                ? any
                           : *at == '.'                ? dot
                           : *at == '"'                ? "\\\""
                           : *at == '\\'               ? "\\\\\\\\"
                           : strchr("^$+|()[]{}", *at) ? arena_printf(arena, "\\\\%c", *at)
                                                       : arena_printf(arena, "%c", *at);
        regex = arena_printf(arena, "%s%s", regex, part);
    }
    return regex;
}

/* A module is a file or a package in any folder, or is frozen into the interpreter. */
static const char *regex_of_module(struct arena *arena, const char *module) {
    size_t length = strlen(module);
    if (length > strlen(".py") && strcmp(module + length - strlen(".py"), ".py") == 0)
        module = arena_strndup(arena, module, length - strlen(".py"));
    return arena_printf(arena, "(^|/)%s(/__init__)?[.]py$|^<frozen %s>$",
                        regex_of(arena, module, "[^/]", "/"), regex_of(arena, module, ".", "[.]"));
}

/* Returns a script condition that holds if `line` is among lines such as ":3,7-9", or NULL if they are
 * malformed. */
static const char *line_condition(struct arena *arena, const char *lines, const char *line) {
    if (strcmp(lines, ":*") == 0)
        return "1";
    if (*lines == '+')
        line = arena_printf(arena, "(%s - __python_first_line())", line);
    const char *condition = "0";
    char *end = (char *)lines;
    do {
        if (!isdigit((unsigned char)end[1]))
            return NULL;
        long first = strtol(end + 1, &end, 10), last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtol(end + 1, &end, 10);
        condition = arena_printf(arena, "%s || %s >= %ld && %s <= %ld", condition, line, first, line, last);
    } while (*end == ',');
    return *end ? NULL : condition;
}

static const struct mark *find_mark(struct image *image, const char *name) {
    mark_list marks = image_marks(image);
    vector_each (mark, &marks)
        if (strcmp(mark->provider, "python") == 0 && strcmp(mark->name, name) == 0)
            return mark;
    return NULL;
}

static const struct code_symbol *find_function(struct image *image, const char *name) {
    code_symbol_list functions = image_functions(image);
    vector_each (function, &functions)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

/* The interpreter is the target's program, or without a target the python3 in $PATH; or else its library. */
static process_scope_list find_interpreters(struct probe_context *context, struct resolution *resolution) {
    struct arena *arena = context->arena;
    struct probe_point point = {.location = resolution->point->location};
    struct component program = {.name = "process"}, library = {.name = "library"};
    struct node name = {.kind = NODE_STRING, .text = "python3"};
    struct node pattern = {.kind = NODE_STRING, .text = "libpython3*"};
    if (!context->options->command && !context->options->target_pid)
        program.argument = &name;
    library.argument = &pattern;
    vector_push(arena, &point.components, program);

    struct resolution search = {.point = &point};
    process_scope_list scopes = find_code_scopes(context, &search);
    if (scopes.count && !find_function(scopes.items[0].image, "PyEval_EvalCode")) {
        search.why = NULL;
        const char *programs = scopes_text(arena, &scopes);
        vector_push(arena, &point.components, library);
        scopes = find_code_scopes(context, &search);
        search.why = arena_printf(arena, "%s is not a Python interpreter", programs);
    }
    vector_each (scope, &scopes)
        scope->point = resolution->point;
    if (!scopes.count)
        resolution->why = search.why;
    return scopes;
}

/* Returns NULL, and says why in the resolution, if the mark or the pattern cannot be used. */
static struct python_site *describe_site(struct arena *arena, struct resolution *resolution,
                                         struct image *image, const struct mark *mark,
                                         struct function_pattern pattern) {
    struct python_site *site = arena_new(arena, struct python_site);
    cvariable_list arguments = mark_variables(image, mark);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++) {
        const struct cvariable *argument = i < arguments.count ? &arguments.items[i] : NULL;
        if (!argument || !argument->expression) {
            resolution->why = arena_printf(arena, "cannot read the arguments of the mark '%s' in %s",
                                           mark->name, image_name(image));
            return NULL;
        }
        const char *value = argument->in_memory ? arena_printf(arena, "user_long(%s)", argument->expression)
                                                : argument->expression;
        site->arguments[i] =
            arena_printf(arena, i == ARGUMENT_LINE ? "((%s) << 32 >> 32)" : "user_string(%s)", value);
    }

    const char *file = site->arguments[ARGUMENT_FILE];
    const char *lines =
        pattern.lines ? line_condition(arena, pattern.lines, site->arguments[ARGUMENT_LINE]) : "1";
    if (!lines) {
        resolution->why = arena_printf(arena, "'%s' is not a line or a list of lines", pattern.lines);
        return NULL;
    }
    /* The names of modules, lambdas and comprehensions are in angle brackets, and match no wildcard. */
    site->mismatch =
        arena_printf(arena, "%s !~ \"%s\" || %s !~ \"(^|/)%s$\" || __python_function() !~ \"^%s$\" || !(%s)",
                     file, regex_of_module(arena, point_string(resolution->point, "module")), file,
                     regex_of(arena, pattern.file ? pattern.file : "*", ".", "[.]"),
                     regex_of(arena, pattern.function, "[^<]", "[.]"), lines);
    return site;
}

/* Python 3.11 passes the mark at a function's start only while the semaphore of the mark `line` is raised. A
 * probe on a function that is hardly ever called raises it, without a trap for each line. */
static void raise_line_semaphore(struct probe_context *context, struct resolution *resolution,
                                 const struct user_place *entry) {
    struct image *image = entry->scope->image;
    const struct mark *line = find_mark(image, "line");
    const struct code_symbol *idle = find_function(image, "Py_GetCopyright");
    if (!line || !idle)
        return;
    struct python_site *never = arena_copy(context->arena, entry->detail, sizeof *never);
    never->mismatch = "1";
    struct user_place place = {
        .scope = entry->scope, .address = idle->address, .function = "", .detail = never};
    struct site *site =
        add_user_site(context, resolution, &python_function_provider, resolution->point, &place);
    if (site && line->semaphore)
        image_file_offset(image, line->semaphore, &site->event.uprobe.semaphore_offset);
}

static void add_marks(struct probe_context *context, struct resolution *resolution,
                      const struct process_scope *scope, const char *name, struct function_pattern pattern) {
    struct arena *arena = context->arena;
    bool has_qualified_names = find_function(scope->image, "PyType_GetQualName"); /* both came with 3.11 */
    if (!find_mark(scope->image, name)) {
        resolution->why = arena_printf(arena, "%s has no mark '%s', which this probe needs",
                                       image_name(scope->image), name);
        resolution->hint =
            "Python has marks only if it was built with --with-dtrace, and 3.12 to 3.14 lack those for "
            "functions; user stacks show Python's frames in any build";
        return;
    }
    if (strchr(pattern.function, '.') && !has_qualified_names) {
        resolution->why = "before 3.11, Python does not record the class of a method";
        resolution->hint = "give the method's name alone";
        return;
    }
    /* With .return, add_user_site would probe the return of the C function. */
    struct probe_point point = *resolution->point;
    point.components.count -= point_component(&point, "return") != NULL;
    struct user_place place = {.scope = scope, .function = pattern.function};
    mark_list marks = image_marks(scope->image);
    vector_each (mark, &marks) {
        if (strcmp(mark->name, name) != 0)
            continue;
        place.address = mark->address;
        if (!(place.detail = describe_site(arena, resolution, scope->image, mark, pattern)))
            return;
        struct site *site = add_user_site(context, resolution, &python_function_provider, &point, &place);
        if (site)
            site->point = probe_point_text(arena, resolution->point);
    }
    if (has_qualified_names && place.detail && strcmp(name, "function__entry") == 0)
        raise_line_semaphore(context, resolution, &place);
}

static void resolve_python(struct probe_context *context, struct resolution *resolution) {
    const struct probe_point *point = resolution->point;
    struct function_pattern pattern = split_pattern(context->arena, point_string(point, "function"));
    bool is_return = point_component(point, "return");
    if (pattern.lines && (is_return || point_component(point, "call"))) {
        resolution->why = "a probe on lines takes neither .call nor .return";
        return;
    }
    const char *name = pattern.lines ? "line" : is_return ? "function__return" : "function__entry";
    process_scope_list scopes = find_interpreters(context, resolution);
    vector_each (scope, &scopes)
        add_marks(context, resolution, scope, name, pattern);
    finish_user_sites(context, resolution);
}

static const char *python_guard(struct probe_context *context, const struct site *site) {
    const struct user_place *place = user_site_place(site);
    const struct python_site *python = place->detail;
    return skip_if_either(context->arena, place->scope->exclusion, python->mismatch);
}

/* Which variables a function has is known only once it runs. */
static bool find_python_variable(struct probe_context *context, const struct site *site, const char *name,
                                 struct cvariable *variable) {
    (void)site;
    *variable = (struct cvariable){.name = name};
    if (strcmp(name, "return") == 0)
        variable->why_unavailable = "Python's marks do not pass a function's result";
    else
        variable->expression = arena_printf(context->arena, "__python_variable(\"%s\")", name);
    return true;
}

static const char *const argument_names[ARGUMENT_COUNT] = {"filename", "funcname", "lineno"};

static const char *argument_named(struct probe_context *context, const struct site *site, const char *name) {
    (void)context;
    const struct python_site *python = user_site_place(site)->detail;
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        if (strcmp(name, argument_names[i]) == 0)
            return python->arguments[i];
    return NULL;
}

static string_list list_argument_names(struct probe_context *context, const struct site *site) {
    (void)site;
    string_list names = {0};
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        vector_push(context->arena, &names, argument_names[i]);
    return names;
}

const struct provider python_function_provider = {
    .patterns = python_patterns,
    .resolve = resolve_python,
    .global = find_python_variable,
    .script_variable = argument_named,
    .script_variable_names = list_argument_names,
    .guard = python_guard,
};
