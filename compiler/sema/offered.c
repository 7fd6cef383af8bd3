/* Finds the variables that a probe point offers. For each candidate, it elaborates a probe that reads the
 * variable, and lists the variable if that succeeds. So a listing cannot disagree with the compiler. */
#include "compiler/sema/offered.h"

#include "compiler/sema/sema.h"

#include <stdlib.h>
#include <string.h>

struct survey {
    struct syntax_context *syntax;
    struct probe_context *probes;
    const struct script *script;
    expansion_list sites;

    struct arena scratch;
    string_list names;
    offered_variable_list found;
};

static void add_name(struct survey *survey, const char *name) {
    vector_each (known, &survey->names)
        if (strcmp(*known, name) == 0)
            return;
    if (name[0] != '_' || name[1] != '_')
        vector_push(&survey->scratch, &survey->names, name);
}

static void add_assigned(struct node **link, void *survey) {
    if ((*link)->kind == NODE_ASSIGN && (*link)->left->kind == NODE_NAME)
        add_name(survey, (*link)->left->text);
    node_each_child(*link, add_assigned, survey);
}

static void find_names(struct survey *survey, const struct expansion *expansion) {
    const struct provider *provider = expansion->site->provider;
    if (provider->script_variable_names) {
        string_list names = provider->script_variable_names(survey->probes, expansion->site);
        vector_each (name, &names)
            add_name(survey, *name);
    }
    for (const struct layer *layer = expansion->layers; layer; layer = layer->outer)
        if (layer->alias && layer->alias->prologue)
            node_each_child(layer->alias->prologue, add_assigned, survey);
}

/* Returns the type of the local with this name, or TYPE_UNKNOWN if no handler assigns it. */
static enum value_type assigned_type(const struct model *model, const char *name) {
    vector_each (handler, &model->handlers)
        vector_each (local, &(*handler)->function->locals)
            if ((*local)->assignments && strcmp((*local)->name, name) == 0)
                return (*local)->type;
    return TYPE_UNKNOWN;
}

static void elaborate_reader(struct survey *survey, const char *const *names, size_t count) {
    struct arena *arena = &survey->scratch;
    struct sema sema = {
        .arena = arena,
        .diagnostics = survey->syntax->diagnostics,
        .options = survey->syntax->options,
        .syntax = survey->syntax,
        .probes = survey->probes,
        .script = survey->script,
        .model = arena_new(arena, struct model),
    };
    struct probe probe = {.location = survey->sites.items[0].location};
    probe.body = node_new(arena, NODE_BLOCK, probe.location);
    for (size_t i = 0; i < count; i++) {
        struct node *name = node_new(arena, NODE_NAME, probe.location);
        name->text = names[i];
        vector_push(arena, &probe.body->list, statement_of(arena, name));
    }
    open_scope(&sema);
    add_handlers_at(&sema, &probe, survey->sites);
    infer_types(&sema);
    for (size_t i = 0; i < count; i++) {
        enum value_type type = assigned_type(sema.model, names[i]);
        if (type != TYPE_UNKNOWN)
            vector_push(survey->syntax->arena, &survey->found, (struct offered_variable){names[i], type});
    }
}

static bool try_reading(struct survey *survey, const char *const *names, size_t count) {
    struct diagnostics *diagnostics = survey->syntax->diagnostics;
    const struct diagnostics outer = *diagnostics;
    jmp_buf on_stop;
    *diagnostics = (struct diagnostics){.on_stop = &on_stop};
    if (!setjmp(on_stop))
        elaborate_reader(survey, names, count);
    bool succeeded = !diagnostics->errors;
    *diagnostics = outer;
    return succeeded;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

offered_variable_list offered_variables(struct syntax_context *syntax, struct probe_context *probes,
                                        const struct script *script, expansion_list sites) {
    struct survey survey = {.syntax = syntax, .probes = probes, .script = script, .sites = sites};
    find_names(&survey, sites.items);
    const string_list *names = &survey.names;
    if (names->count)
        qsort((void *)names->items, names->count, sizeof *names->items, compare_names);
    if (names->count && !try_reading(&survey, names->items, names->count))
        vector_each (name, names)
            try_reading(&survey, name, 1);
    arena_free(&survey.scratch);
    return survey.found;
}
