/* -l and -L for a pattern in bpftrace's language, in the layout of bpftrace -l and -lv. */
#include "compiler/catalog.h"
#include "compiler/syntax/print.h"
#include "compiler/target/root_search.h"
#include "compiler/target/trace_format.h"
#include "compiler/target/tracefs.h"
#include "runtime/cli/actions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

struct listing;

struct kind {
    const char *name, *other_names[2];
    void (*add)(struct listing *listing);
    bool is_return, needs_path; /* a wildcard leaves such kinds out */
    bool names_vmlinux;         /* as the module of the kernel's own functions */
};

struct listing {
    struct arena *arena;
    struct diagnostics *diagnostics;
    struct catalog *catalog;
    bool with_arguments;
    const struct kind *kind;
    const char *scope;   /* the pattern of a subsystem or a module, or the path of a program; may be NULL */
    const char *name;    /* the pattern of the rest */
    string_list entries; /* each is a probe's line, followed by those of its arguments */
};

static bool matches(const char *pattern, const char *text) {
    return !pattern || fnmatch(pattern, text, 0) == 0;
}

/* Returns the lines of an event's own fields. They are the kernel's text, which keeps the names of types. */
static const char *fields_of(struct arena *arena, const char *subsystem, const char *event) {
    FILE *format = tracefs_open(arena_printf(arena, "events/%s/%s/format", subsystem, event));
    const char *lines = "";
    char line[BUFSIZ], field[256];
    while (format && fgets(line, sizeof line, format))
        if (sscanf(line, " field:%255[^;]", field) == 1 && !strstr(field, " common_"))
            lines = arena_printf(arena, "%s\n    %s", lines, field);
    if (format)
        fclose(format);
    return lines;
}

static void add_tracepoints(struct listing *listing) {
    struct arena *arena = listing->arena;
    string_list events = target_trace_events(catalog_target(listing->catalog));
    if (!events.count)
        report_error(listing->diagnostics, (struct location){0},
                     "listing tracepoints needs tracefs, and root");
    vector_each (whole, &events) {
        char *event = arena_strdup(arena, *whole), *subsystem = strsep(&event, ":");
        if (event && matches(listing->scope, subsystem) &&
            (matches(listing->name, event) || (!listing->scope && matches(listing->name, *whole))))
            vector_push(arena, &listing->entries,
                        arena_printf(arena, "tracepoint:%s%s", *whole,
                                     listing->with_arguments ? fields_of(arena, subsystem, event) : ""));
    }
}

/* Returns the text that follows `opening` in the name of a probe point, up to a character of `ends`. */
static const char *part_of(struct arena *arena, const char *point, const char *opening, const char *ends) {
    const char *start = strstr(point, opening);
    start = start ? start + strlen(opening) : "";
    return arena_strndup(arena, start, strcspn(start, ends));
}

/* As in "struct file * file". */
static const char *declaration_of(struct arena *arena, const struct ctype *type, const char *name) {
    const char *text = type ? ctype_name(type) : "string";
    int plain = (int)strcspn(text, "*");
    return arena_printf(arena, "%.*s%s%s %s", plain, text, text[plain] ? " " : "", text + plain, name);
}

static void add_entry(struct listing *listing, const char *name, const cvariable_list *variables) {
    struct arena *arena = listing->arena;
    const char *entry = arena_printf(arena, "%s:%s", listing->kind->name, name), *result = "";
    vector_each (variable, variables) {
        if (strcmp(variable->name, "return") == 0)
            result = arena_printf(arena, "\n    %s", declaration_of(arena, variable->type, "retval"));
        else
            entry = arena_printf(arena, "%s\n    %s", entry,
                                 declaration_of(arena, variable->type, variable->name));
    }
    vector_push(arena, &listing->entries, arena_printf(arena, "%s%s", entry, result));
}

static listed_point_list points_of(struct listing *listing, const char *place, const char *family) {
    const char *ending = listing->kind->is_return ? ".return" : "";
    return catalog_points(listing->catalog,
                          arena_printf(listing->arena, "%s.%s(%s)%s?", place, family,
                                       quoted_text(listing->arena, listing->name), ending),
                          listing->with_arguments);
}

static const char *place_named(struct listing *listing, const char *family, const char *name) {
    return arena_printf(listing->arena, "%s(%s)", family, quoted_text(listing->arena, name));
}

static void add_raw_tracepoints(struct listing *listing) {
    listed_point_list points = points_of(listing, "kernel", "trace");
    vector_each (point, &points)
        add_entry(listing, part_of(listing->arena, point->name, strchr(point->name, ':') ? ":" : "\"", "\""),
                  &point->target_variables);
}

/* `scope` is printed before the name of a function that is in no module, unless it is "". */
static void add_functions_of(struct listing *listing, const char *place, const char *scope) {
    listed_point_list points = points_of(listing, place, "function");
    vector_each (point, &points) {
        const char *function = part_of(listing->arena, point->name, "function(\"", "@\"");
        const char *module = part_of(listing->arena, point->name, "module(\"", "\"");
        const char *prefix = *module ? module : scope;
        add_entry(listing, *prefix ? arena_printf(listing->arena, "%s:%s", prefix, function) : function,
                  &point->target_variables);
    }
}

static void add_kernel_functions(struct listing *listing) {
    if (matches(listing->scope, "vmlinux"))
        add_functions_of(listing, "kernel", listing->kind->names_vmlinux ? "vmlinux" : "");
    add_functions_of(listing, place_named(listing, "module", listing->scope ? listing->scope : "*"), "");
}

static const char *program_place(struct listing *listing) {
    const char *path = listing->scope;
    const char *library = find_library(catalog_target(listing->catalog), path);
    return place_named(listing, "process", library ? library : path);
}

static void add_user_functions(struct listing *listing) {
    add_functions_of(listing, program_place(listing), listing->scope);
}

static void add_marks(struct listing *listing) {
    struct arena *arena = listing->arena;
    const char *colon = strchr(listing->name, ':');
    const char *provider = colon ? arena_strndup(arena, listing->name, colon - listing->name) : "*";
    listing->name = colon ? colon + 1 : listing->name;
    listed_point_list points = points_of(
        listing,
        arena_printf(arena, "%s.%s", program_place(listing), place_named(listing, "provider", provider)),
        "mark");
    vector_each (point, &points)
        add_entry(listing,
                  arena_printf(arena, "%s:%s:%s", listing->scope,
                               part_of(arena, point->name, ".provider(\"", "\""),
                               part_of(arena, point->name, ".mark(\"", "\"")),
                  &(cvariable_list){0});
}

static const struct kind kinds[] = {
    {"fentry", {"f", "kfunc"}, .add = add_kernel_functions, .names_vmlinux = true},
    {"fexit", {"fr", "kretfunc"}, .add = add_kernel_functions, .names_vmlinux = true, .is_return = true},
    {"kprobe", {"k"}, .add = add_kernel_functions},
    {"kretprobe", {"kr"}, .add = add_kernel_functions, .is_return = true},
    {"rawtracepoint", {"rt"}, .add = add_raw_tracepoints},
    {"tracepoint", {"t"}, .add = add_tracepoints},
    {"uprobe", {"u"}, .add = add_user_functions, .needs_path = true},
    {"uretprobe", {"ur"}, .add = add_user_functions, .is_return = true, .needs_path = true},
    {"usdt", {"U"}, .add = add_marks, .needs_path = true},
};

static bool is_meant(const struct kind *kind, const char *pattern) {
    for (size_t i = 0; i < COUNT_OF(kind->other_names); i++)
        if (kind->other_names[i] && strcmp(kind->other_names[i], pattern) == 0)
            return true;
    return kind->is_return || kind->needs_path ? strcmp(pattern, kind->name) == 0
                                               : matches(pattern, kind->name);
}

/* The pattern is NAME, KIND:NAME or KIND:SCOPE:NAME. */
static void add_probes(struct listing *listing, const char *pattern) {
    char *name = arena_strdup(listing->arena, pattern);
    const char *wanted = strchr(name, ':') ? strsep(&name, ":") : "*";
    listing->scope = strchr(name, ':') ? strsep(&name, ":") : NULL;
    bool is_known = false;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (!is_meant(kind, wanted))
            continue;
        is_known = true;
        listing->kind = kind;
        listing->name = *name ? name : "*";
        if (kind->needs_path && (!listing->scope || strchr(listing->scope, '*')))
            report_error(listing->diagnostics, (struct location){0},
                         "name a program or a library, as in '%s:/bin/bash:*'", kind->name);
        else
            kind->add(listing);
    }
    if (!is_known)
        report_error(listing->diagnostics, (struct location){0},
                     "cannot list probes of the kind '%s'; try tracepoint, kprobe, fentry, uprobe or usdt",
                     wanted);
}

/* The members of an anonymous member are listed in its place, since a script names them so. */
static const char *members_of(struct arena *arena, const struct ctype *type) {
    cmember_list members = ctype_members(type);
    const char *lines = "";
    vector_each (member, &members)
        lines = *member->name ? arena_printf(arena, "%s\t%s;\n", lines,
                                             declaration_of(arena, member->type, member->name))
                              : arena_printf(arena, "%s%s", lines, members_of(arena, member->type));
    return lines;
}

static void add_type(struct listing *listing, const char *name) {
    struct arena *arena = listing->arena;
    const struct ctype *type = catalog_type(listing->catalog, name);
    if (type)
        vector_push(arena, &listing->entries,
                    listing->with_arguments ? arena_printf(arena, "%s {\n%s};", name, members_of(arena, type))
                                            : name);
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool list_bpftrace_probes(const struct invocation *invocation) {
    const struct command_line *line = invocation->line;
    struct options options = line->options;
    options.language = SCRIPT_SYSTEMTAP; /* of the catalog's questions */
    struct listing listing = {.arena = invocation->arena,
                              .diagnostics = invocation->diagnostics,
                              .catalog =
                                  catalog_open(invocation->arena, invocation->diagnostics, &options, ""),
                              .with_arguments = line->action == ACTION_LIST_VARIABLES};
    if (!listing.catalog)
        return false;
    listing.diagnostics->hide_warnings = true; /* they would quote those questions */
    if (matches("struct *", line->pattern) || matches("union *", line->pattern))
        add_type(&listing, line->pattern);
    else
        add_probes(&listing, line->pattern);
    if (!listing.entries.count) {
        if (!listing.diagnostics->errors)
            report_error(listing.diagnostics, (struct location){0}, "nothing matches '%s'", line->pattern);
        return false;
    }
    qsort((void *)listing.entries.items, listing.entries.count, sizeof(char *), compare_entries);
    vector_each (entry, &listing.entries)
        if (entry == listing.entries.items || strcmp(entry[-1], *entry) != 0)
            puts(*entry);
    return !listing.diagnostics->errors;
}
