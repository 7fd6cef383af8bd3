#include "compiler/catalog.h"

#include "compiler/base/dictionary.h"
#include "compiler/base/progress.h"
#include "compiler/front_end.h"
#include "compiler/syntax/print.h"

#include <stdlib.h>
#include <string.h>

struct catalog {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct options *options;
    struct front_end *front_end;
    const struct script *script;

    /* The arguments and results of the current query, which attempt() runs. */
    const char *text;
    bool with_variables;
    listed_point_list points;
    string_list lines;
    const struct ctype *type;
};

static bool attempt(struct catalog *catalog, void (*step)(struct catalog *)) {
    struct diagnostics *diagnostics = catalog->diagnostics;
    unsigned errors_before = diagnostics->errors;
    jmp_buf on_stop;
    diagnostics->on_stop = &on_stop;
    if (!setjmp(on_stop))
        step(catalog);
    diagnostics->on_stop = NULL;
    return diagnostics->errors == errors_before;
}

static void read_script(struct catalog *catalog) {
    catalog->front_end = front_end_open(catalog->arena, catalog->diagnostics, catalog->options);
    catalog->script =
        front_end_parse(catalog->front_end, source_of_text(catalog->arena, "<input>", catalog->text));
}

struct catalog *catalog_open(struct arena *arena, struct diagnostics *diagnostics,
                             const struct options *options, const char *script) {
    struct catalog *catalog = arena_new(arena, struct catalog);
    *catalog =
        (struct catalog){.arena = arena, .diagnostics = diagnostics, .options = options, .text = script};
    return attempt(catalog, read_script) ? catalog : NULL;
}

static bool is_internal(const char *name) {
    return name[0] == '_' && name[1] == '_';
}

static bool can_read(const cvariable_list *variables, const char *name) {
    vector_each (variable, variables)
        if (strcmp(variable->name, name) == 0)
            return variable->expression;
    return false;
}

/* The $variables that can be read at a site. At a return site, $return comes first and the parameters are
 * those of the function's entry. */
static cvariable_list variables_at(struct probe_context *probes, const struct site *site) {
    const struct provider *provider = site->provider;
    cvariable_list readable = {0};
    const struct site *ends[] = {site, provider->entry_site ? provider->entry_site(probes, site) : NULL};
    for (size_t i = 0; i < COUNT_OF(ends) && ends[i] && ends[i]->provider->variables; i++) {
        cvariable_list all = ends[i]->provider->variables(probes, ends[i]);
        vector_each (variable, &all)
            if (variable->expression && !can_read(&readable, variable->name))
                vector_push(probes->arena, &readable, *variable);
    }
    for (size_t i = readable.count; i-- > 1;) {
        struct cvariable variable = readable.items[i];
        if (strcmp(variable.name, "return") == 0) {
            readable.items[i] = readable.items[i - 1];
            readable.items[i - 1] = variable;
        }
    }
    return readable;
}

static cvariable_list common_variables(struct probe_context *probes, expansion_list sites) {
    cvariable_list common = variables_at(probes, sites.items[0].site);
    for (size_t i = 1; i < sites.count && common.count; i++) {
        cvariable_list own = variables_at(probes, sites.items[i].site);
        size_t kept = 0;
        vector_each (variable, &common)
            if (can_read(&own, variable->name))
                common.items[kept++] = *variable;
        common.count = kept;
    }
    return common;
}

static int compare_points(const void *a, const void *b) {
    return strcmp(((const struct listed_point *)a)->name, ((const struct listed_point *)b)->name);
}

static void find_points(struct catalog *catalog) {
    struct arena *arena = catalog->arena;
    struct front_end *front_end = catalog->front_end;
    const struct probe *wanted =
        parse_points(&front_end->syntax, source_of_text(arena, "<input>", catalog->text));
    struct expander expander = {&front_end->probes, front_end->syntax.library, catalog->script};
    expansion_list all = expand_probe(&expander, wanted);

    struct dictionary sites_by_name = {0};
    vector_each (expansion, &all) {
        const char *name = expansion->name_in_script;
        expansion_list *sites = dictionary_get(&sites_by_name, name);
        if (!sites) {
            sites = arena_new(arena, expansion_list);
            dictionary_put(arena, &sites_by_name, name, sites);
            if (!is_internal(name))
                vector_push(arena, &catalog->points, (struct listed_point){.name = name});
        }
        vector_push(arena, sites, *expansion);
    }
    if (catalog->points.count)
        qsort(catalog->points.items, catalog->points.count, sizeof(struct listed_point), compare_points);

    for (size_t i = 0; catalog->with_variables && i < catalog->points.count; i++) {
        struct listed_point *point = &catalog->points.items[i];
        const expansion_list *sites = dictionary_get(&sites_by_name, point->name);
        progress_count("listing variables", i, catalog->points.count);
        point->variables = offered_variables(&front_end->syntax, &front_end->probes, catalog->script, *sites);
        point->target_variables = common_variables(&front_end->probes, *sites);
    }
}

listed_point_list catalog_points(struct catalog *catalog, const char *pattern, bool with_variables) {
    catalog->text = pattern;
    catalog->with_variables = with_variables;
    catalog->points = (listed_point_list){0};
    return attempt(catalog, find_points) ? catalog->points : (listed_point_list){0};
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static string_list gather(struct catalog *catalog, void (*add_lines)(struct catalog *)) {
    catalog->lines = (string_list){0};
    string_list sorted = {0};
    if (!attempt(catalog, add_lines) || !catalog->lines.count)
        return sorted;
    qsort((void *)catalog->lines.items, catalog->lines.count, sizeof(char *), compare_lines);
    vector_each (line, &catalog->lines)
        if (!is_internal(*line) && (!sorted.count || strcmp(vector_last(&sorted), *line) != 0))
            vector_push(catalog->arena, &sorted, *line);
    return sorted;
}

static const char *spell_out(struct arena *arena, const char *pattern) {
    const char *bracket = strchr(pattern, '(');
    const char *spelled = "";
    for (; bracket; pattern = bracket + strlen("(S)"), bracket = strchr(pattern, '('))
        spelled = arena_printf(arena, "%s%.*s(%s)", spelled, (int)(bracket - pattern), pattern,
                               bracket[1] == 'S' ? "string" : "number");
    return arena_printf(arena, "%s%s", spelled, pattern);
}

static void add_probe_types(struct catalog *catalog) {
    for (const struct provider *const *provider = providers; *provider; provider++) {
        string_list patterns = provider_patterns(&catalog->front_end->probes, *provider, "*");
        vector_each (pattern, &patterns)
            if (!strstr(*pattern, ".__")) /* Such a form is only for the library. */
                vector_push(catalog->arena, &catalog->lines, spell_out(catalog->arena, *pattern));
    }
}

string_list catalog_probe_types(struct catalog *catalog) {
    return gather(catalog, add_probe_types);
}

/* The script, and every tapset that defines a name of that kind. */
static script_list files_with(struct catalog *catalog, enum library_name_kind kind) {
    struct library *library = catalog->front_end->syntax.library;
    struct dictionary seen = {0};
    script_list files = {0};
    vector_push(catalog->arena, &files, catalog->script);
    string_list names = library_names(library, kind);
    vector_each (name, &names) {
        script_list found = library_find(library, kind, *name);
        vector_each (file, &found) {
            if (!dictionary_get(&seen, (*file)->source->name))
                vector_push(catalog->arena, &files, *file);
            dictionary_put(catalog->arena, &seen, (*file)->source->name, catalog);
        }
    }
    return files;
}

static void add_alias_names(struct catalog *catalog) {
    catalog->lines = library_names(catalog->front_end->syntax.library, LIBRARY_ALIAS);
    vector_each (alias, &catalog->script->aliases)
        vector_each (name, &(*alias)->names)
            vector_push(catalog->arena, &catalog->lines, probe_point_text(catalog->arena, *name));
}

string_list catalog_alias_names(struct catalog *catalog) {
    return gather(catalog, add_alias_names);
}

static const char *definition_of(struct arena *arena, const struct alias *alias) {
    const char *text = alias->prologue ? "=" : "+=";
    vector_each (point, &alias->points) {
        const char *mark = (*point)->sufficient ? "!" : "?";
        text = arena_printf(arena, "%s%s %s%s", text, point == alias->points.items ? "" : ",",
                            probe_point_text(arena, *point), (*point)->optional ? mark : "");
    }
    return text;
}

static void add_aliases(struct catalog *catalog) {
    struct arena *arena = catalog->arena;
    script_list files = files_with(catalog, LIBRARY_ALIAS);
    vector_each (file, &files)
        vector_each (alias, &(*file)->aliases)
            vector_each (name, &(*alias)->names)
                vector_push(arena, &catalog->lines,
                            arena_printf(arena, "%s %s", probe_point_text(arena, *name),
                                         definition_of(arena, *alias)));
}

string_list catalog_aliases(struct catalog *catalog) {
    return gather(catalog, add_aliases);
}

/* As in SystemTap, a function that returns no value is also listed as "unknown". */
static const char *declared_type(enum value_type type) {
    return type == TYPE_LONG || type == TYPE_STRING ? value_type_name(type) : "unknown";
}

static const char *signature_of(struct arena *arena, const struct function_declaration *function) {
    const char *parameters = "";
    vector_each (parameter, &function->parameters)
        parameters = arena_printf(arena, "%s%s%s:%s", parameters, *parameters ? ", " : "", parameter->name,
                                  declared_type(parameter->type));
    return arena_printf(arena, "%s:%s (%s)", function->name, declared_type(function->type), parameters);
}

static void add_functions(struct catalog *catalog) {
    script_list files = files_with(catalog, LIBRARY_FUNCTION);
    vector_each (file, &files)
        vector_each (function, &(*file)->functions)
            if (!(*function)->is_private)
                vector_push(catalog->arena, &catalog->lines, signature_of(catalog->arena, *function));
}

string_list catalog_functions(struct catalog *catalog) {
    return gather(catalog, add_functions);
}

string_list catalog_globals(struct catalog *catalog) {
    string_list names = {0};
    vector_each (global, &catalog->script->globals)
        vector_push(catalog->arena, &names, (*global)->name);
    return names;
}

struct target *catalog_target(struct catalog *catalog) {
    return catalog->front_end->probes.target;
}

static void find_type(struct catalog *catalog) {
    const char *why;
    catalog->type = target_find_type(catalog->front_end->probes.target, NULL, catalog->text, NULL, &why);
}

const struct ctype *catalog_type(struct catalog *catalog, const char *name) {
    catalog->text = name;
    return attempt(catalog, find_type) ? catalog->type : NULL;
}
