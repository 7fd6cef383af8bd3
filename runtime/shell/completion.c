#include "runtime/shell/completion.h"

#include "runtime/shell/draft.h"

#include <string.h>

struct completer {
    struct arena *arena;
    struct catalog *catalog;
    const char *text, *partial;
    struct outline outline;
    string_list found;
};

#define offer(completer, ...) \
    vector_push((completer)->arena, &(completer)->found, arena_printf((completer)->arena, __VA_ARGS__))

/* The probe's last point, as far as it is typed. */
static const char *last_point(const char *points) {
    const char *start = points;
    bool is_in_string = false;
    for (const char *at = points; *at; at++) {
        is_in_string ^= *at == '"';
        if (!is_in_string && strchr(", =\t\n", *at))
            start = at + 1;
    }
    return start;
}

/* A name in quotes: a function, a tracepoint, a marker. */
static void complete_point_string(struct completer *completer) {
    const char *pattern =
        arena_printf(completer->arena, "%s%s*\")", last_point(completer->outline.points), completer->partial);
    listed_point_list points = catalog_points(completer->catalog, pattern, false);
    vector_each (point, &points) {
        const char *end = strrchr(point->name, '"');
        const char *name = end ? memrchr(point->name, '"', end - point->name) : NULL;
        if (!name++)
            continue;
        const char *colon = memchr(name, ':', strcspn(name, "@\""));
        if (colon && !strchr(completer->partial, ':'))
            name = colon + 1;
        offer(completer, "%.*s\")", (int)strcspn(name, "@\""), name);
    }
}

/* kernel.function("f"). becomes kernel.function(string). */
static const char *form_of(struct arena *arena, const char *point) {
    const char *form = "";
    for (const char *open; (open = strchr(point, '('));) {
        const char *close = strstr(open, open[1] == '"' ? "\")" : ")");
        if (!close)
            break;
        form = arena_printf(arena, "%s%.*s(%s)", form, (int)(open - point), point,
                            open[1] == '"' ? "string" : "number");
        point = strchr(close, ')') + 1;
    }
    return arena_printf(arena, "%s%s", form, point);
}

static void complete_point_name(struct completer *completer) {
    const char *typed = form_of(completer->arena, last_point(completer->outline.points));
    const string_list lists[] = {catalog_probe_types(completer->catalog),
                                 catalog_alias_names(completer->catalog)};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_each (form, &lists[i]) {
            if (strncmp(*form, typed, strlen(typed)) != 0)
                continue;
            const char *name = *form + strlen(typed);
            int length = (int)strcspn(name, ".(");
            bool takes_string = strncmp(name + length, "(string", strlen("(string")) == 0;
            offer(completer, "%.*s%.1s%s", length, name, name + length, takes_string ? "\"" : "");
        }
}

static listed_point_list points_of_probe(const struct completer *completer) {
    const struct outline *outline = &completer->outline;
    if (!outline->points || !outline->body)
        return (listed_point_list){0};
    const char *points = arena_strndup(completer->arena, outline->points, outline->body - outline->points);
    return catalog_points(completer->catalog, points, true);
}

static const struct ctype *type_of_variable(const struct completer *completer, const char *name) {
    listed_point_list points = points_of_probe(completer);
    vector_each (point, &points)
        vector_each (variable, &point->target_variables)
            if (strcmp(variable->name, name) == 0)
                return variable->type;
    return NULL;
}

/* `close` is the bracket that ends @cast(..., "type"). */
static const struct ctype *type_of_cast(const struct completer *completer, const char *close) {
    const char *end = memrchr(completer->text, '"', close - completer->text);
    const char *start = end ? memrchr(completer->text, '"', end - completer->text) : NULL;
    return start
               ? catalog_type(completer->catalog, arena_strndup(completer->arena, start + 1, end - start - 1))
               : NULL;
}

static bool follows_arrow(const struct completer *completer, const char *at) {
    return at - completer->text >= 2 && strncmp(at - 2, "->", 2) == 0;
}

/* Returns the struct or union on the left of the arrow that ends at `at`, or NULL. */
static const struct ctype *record_before(const struct completer *completer, const char *at) {
    const char *end = at - strlen("->");
    const char *start = end;
    while (start > completer->text && is_name_character(start[-1]))
        start--;
    const char *name = arena_strndup(completer->arena, start, end - start);
    const struct ctype *type = NULL;
    struct cmember member;
    if (*name == '$') {
        type = type_of_variable(completer, name + 1);
    } else if (!*name && start > completer->text && start[-1] == ')') {
        type = type_of_cast(completer, start);
    } else if (follows_arrow(completer, start)) {
        const struct ctype *outer = record_before(completer, start);
        type = outer && ctype_find_member(outer, name, &member) ? member.type : NULL;
    }
    if (type && type->kind == CTYPE_POINTER)
        type = ctype_target(type);
    return type && (type->kind == CTYPE_STRUCT || type->kind == CTYPE_UNION) ? type : NULL;
}

static void offer_members(struct completer *completer, const struct ctype *record) {
    cmember_list members = record ? ctype_members(record) : (cmember_list){0};
    vector_each (member, &members) {
        if (*member->name)
            offer(completer, "%s", member->name);
        else if (member->type->kind == CTYPE_STRUCT || member->type->kind == CTYPE_UNION)
            offer_members(completer, member->type);
    }
}

static void complete_name(struct completer *completer) {
    static const char *const built_in[] = {
        "print(",       "println(",   "printf(",       "printd(", "printdln(", "sprint(", "sprintln(",
        "sprintf(",     "@count(",    "@sum(",         "@min(",   "@max(",     "@avg(",   "@variance(",
        "@percentile(", "@hist_log(", "@hist_linear(", "@cast(",  "@defined(", "@entry(", "@var(",
        "@const(",      "foreach",    "delete",        "next",    "return",    "$$parms", "$$vars"};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        offer(completer, "%s", built_in[i]);
    listed_point_list points = points_of_probe(completer);
    vector_each (point, &points) {
        vector_each (variable, &point->variables)
            offer(completer, "%s", variable->name);
        vector_each (variable, &point->target_variables)
            offer(completer, "$%s", variable->name);
    }
    string_list globals = catalog_globals(completer->catalog);
    vector_each (global, &globals)
        offer(completer, "%s", *global);
    string_list functions = catalog_functions(completer->catalog);
    vector_each (function, &functions)
        offer(completer, "%.*s(%s", (int)strcspn(*function, ":"), *function,
              strstr(*function, "()") ? ")" : "");
}

string_list complete_script(struct arena *arena, struct catalog *catalog, const char *text,
                            const char *partial) {
    struct completer completer = {arena, catalog, text, partial, outline_of(arena, text), {0}};
    const struct outline *outline = &completer.outline;
    const char *end = strchr(text, '\0');
    if (outline->points && !outline->body)
        (outline->string ? complete_point_string : complete_point_name)(&completer);
    else if (follows_arrow(&completer, end))
        offer_members(&completer, record_before(&completer, end));
    else if (outline->body && !outline->string)
        complete_name(&completer);
    return completer.found;
}
