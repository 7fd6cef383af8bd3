/* Finds the declaration that a name refers to, which depends on the file that uses the name.
 *
 * A file sees its own private names first, then the script's names, then the library's. Built-in tapsets do
 * not see the script's names, so a script cannot change what they do by accident. */
#include "compiler/base/spelling.h"
#include "compiler/sema/sema.h"

#include <fnmatch.h>
#include <string.h>

struct own_name {
    const struct global_declaration *global;
    declaration_list functions;
};

const char *pointer_key(struct arena *arena, const void *pointer) {
    enum {
        DIGITS = 2 * sizeof pointer
    };
    char *key = arena_alloc(arena, DIGITS + 1);
    for (size_t i = 0; i < DIGITS; i++)
        key[i] = (char)('a' + ((uintptr_t)pointer >> (4 * i) & 15));
    return key;
}

void sema_fail(struct sema *sema, struct location location, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(sema->arena, format, arguments);
    va_end(arguments);
    bool in_library = is_library_location(location) && !is_library_location(sema->called_from);
    report_error(sema->diagnostics, in_library ? sema->called_from : location, "%s", message);
    if (in_library && location.source)
        report_note(sema->diagnostics, location, "%s",
                    is_built_in(location) && sema->diagnostics->hides_built_in_text
                        ? "this arose in the library's code for that; -vv shows the line"
                        : "in the library, here");
    if (hint)
        report_note(sema->diagnostics, (struct location){0}, "%s", hint);
    stop_compiling(sema->diagnostics);
}

/* A probe's body is bound once for each of its handlers, so this drops repeated warnings. */
void sema_warn(struct sema *sema, struct location location, const char *hint, const char *message) {
    const char *key = arena_printf(sema->arena, "%u %s", location.offset, message);
    if (is_library_location(location) || sema->diagnostics->hide_warnings ||
        dictionary_get(&sema->warned, key))
        return;
    dictionary_put(sema->arena, &sema->warned, key, sema);
    report_warning(sema->diagnostics, location, "%s", message);
    if (hint)
        report_note(sema->diagnostics, (struct location){0}, "%s", hint);
}

static struct own_name *own_name(struct sema *sema, const char *name) {
    struct own_name *entry = dictionary_get(&sema->own_names, name);
    if (!entry) {
        entry = arena_new(sema->arena, struct own_name);
        dictionary_put(sema->arena, &sema->own_names, name, entry);
    }
    return entry;
}

static void set_global_from_option(struct sema *sema, const char *assignment) {
    const struct location nowhere = {0};
    const char *equals = strchr(assignment, '=');
    if (!equals)
        sema_fail(sema, nowhere, NULL, "-G %s needs the form NAME=VALUE", assignment);
    const char *name = arena_strndup(sema->arena, assignment, (size_t)(equals - assignment));
    const struct global_declaration *declaration =
        find_global(sema, name, (struct location){sema->script->source, 0, 0});
    if (!declaration) {
        struct near_matches near = {.wanted = name};
        vector_each (global, &sema->script->globals)
            near_matches_offer(&near, (*global)->name);
        sema_fail(sema, nowhere, near_matches_hint(sema->arena, &near),
                  "-G %s: the script has no global '%s'", assignment, name);
    }
    /* The global's type is not known yet. Type inference converts the text later. */
    struct variable *global = global_variable(sema, declaration);
    global->initial = node_string(sema->arena, nowhere, equals + 1);
}

void open_scope(struct sema *sema) {
    use_file(sema, sema->script);
    vector_each (function, &sema->script->functions)
        vector_push(sema->arena, &own_name(sema, (*function)->name)->functions, *function);
    vector_each (global, &sema->script->globals) {
        struct own_name *entry = own_name(sema, (*global)->name);
        if (entry->global)
            sema_fail(sema, (*global)->location, NULL, "global '%s' is declared twice", (*global)->name);
        entry->global = *global;
        global_variable(sema, *global);
    }
    vector_each (assignment, &sema->options->global_values)
        set_global_from_option(sema, *assignment);
}

void use_file(struct sema *sema, const struct script *file) {
    vector_each (used, &sema->files)
        if (*used == file)
            return;
    vector_push(sema->arena, &sema->files, file);
    vector_push(sema->arena, &sema->file_uses, sema->called_from);
}

static const struct script *library_file_at(const struct sema *sema, struct location location) {
    if (is_library_location(location))
        vector_each (file, &sema->files)
            if ((*file)->source == location.source)
                return *file;
    return NULL;
}

static const struct global_declaration *global_in(const struct script *file, const char *name,
                                                  bool is_private) {
    vector_each (global, &file->globals)
        if ((*global)->is_private == is_private && strcmp((*global)->name, name) == 0)
            return *global;
    return NULL;
}

const struct global_declaration *find_global(struct sema *sema, const char *name, struct location from) {
    const struct script *home = library_file_at(sema, from);
    const struct global_declaration *found = home ? global_in(home, name, true) : NULL;
    if (found)
        return found;
    const struct own_name *own = is_built_in(from) ? NULL : dictionary_get(&sema->own_names, name);
    if (own && own->global && !(home && own->global->is_private))
        return own->global;
    script_list files = library_find(sema->syntax->library, LIBRARY_GLOBAL, name);
    for (size_t i = 0; i < files.count && !found; i++)
        found = global_in(files.items[i], name, false);
    return found;
}

struct variable *global_variable(struct sema *sema, const struct global_declaration *declaration) {
    const char *key = pointer_key(sema->arena, declaration);
    struct variable *global = dictionary_get(&sema->globals, key);
    if (global)
        return global;
    global = arena_new(sema->arena, struct variable);
    *global = (struct variable){
        .name = declaration->name,
        .location = declaration->location,
        .index = (unsigned)sema->model->globals.count,
        .declaration = declaration,
        .initial = declaration->initial,
        .is_per_hit =
            is_built_in(declaration->location) && strncmp(declaration->name, "__hit_", strlen("__hit_")) == 0,
        .keys = arena_array(sema->arena, struct variable, MAX_KEYS),
    };
    if (declaration->initial) {
        global->type = declaration->initial->kind == NODE_STRING ? TYPE_STRING : TYPE_LONG;
        global->typed_at = declaration->location;
        global->has_shape = true;
    }
    dictionary_put(sema->arena, &sema->globals, key, global);
    vector_push(sema->arena, &sema->model->globals, global);
    use_file(sema, declaration->script);
    return global;
}

static void add_by_priority(struct sema *sema, declaration_list *found,
                            const struct function_declaration *function, long arity) {
    if (arity >= 0 && function->parameters.count != (size_t)arity)
        return;
    vector_push(sema->arena, found, function);
    size_t position = found->count - 1;
    for (; position > 0 && found->items[position - 1]->priority > function->priority; position--)
        found->items[position] = found->items[position - 1];
    found->items[position] = function;
}

static void add_functions_in(struct sema *sema, declaration_list *found, const struct script *file,
                             const char *name, long arity, bool is_private) {
    vector_each (function, &file->functions)
        if ((*function)->is_private == is_private && strcmp((*function)->name, name) == 0)
            add_by_priority(sema, found, *function, arity);
}

declaration_list find_functions(struct sema *sema, const char *name, long arity, struct location from) {
    declaration_list found = {0};
    const struct script *home = library_file_at(sema, from);
    if (home)
        add_functions_in(sema, &found, home, name, arity, true);
    if (found.count)
        return found;
    /* The built-in tapsets see none of a script's functions, except the *mib_filter_key filters, which a
     * script is meant to define. */
    bool sees_script = !is_built_in(from) || fnmatch("*mib_filter_key", name, 0) == 0;
    const struct own_name *own = sees_script ? dictionary_get(&sema->own_names, name) : NULL;
    if (own)
        vector_each (function, &own->functions)
            if (!(home && (*function)->is_private))
                add_by_priority(sema, &found, *function, arity);
    script_list files = library_find(sema->syntax->library, LIBRARY_FUNCTION, name);
    vector_each (file, &files)
        add_functions_in(sema, &found, *file, name, arity, false);
    return found;
}

declaration_list functions_of_call(struct sema *sema, const struct node *call) {
    bool is_planted = call->is_built_in && !is_built_in(call->location);
    return find_functions(sema, call->text, (long)call->list.count,
                          is_planted ? (struct location){0} : call->location);
}

bool calls_own_function(struct sema *sema, const struct node *call) {
    if (is_built_in(call->location))
        return false;
    declaration_list callees = functions_of_call(sema, call);
    vector_each (callee, &callees)
        if (!is_built_in((*callee)->location))
            return true;
    return false;
}

const char *suggest_function(struct sema *sema, const char *name) {
    static const char *const printers[] = {"print",  "println",  "printf",  "printd",  "printdln",
                                           "sprint", "sprintln", "sprintf", "sprintd", "sprintdln"};
    struct near_matches near = {.wanted = name};
    vector_each (function, &sema->script->functions)
        near_matches_offer(&near, (*function)->name);
    for (size_t i = 0; i < COUNT_OF(printers); i++)
        near_matches_offer(&near, printers[i]);
    string_list names = library_names(sema->syntax->library, LIBRARY_FUNCTION);
    vector_each (candidate, &names)
        if ((*candidate)[0] != '_' || name[0] == '_')
            near_matches_offer(&near, *candidate);
    return near_matches_hint(sema->arena, &near);
}
