/* Makes the handlers for a probe, and lets as many sites as possible share each one.
 *
 * Sites that were reached through the same aliases have the same body. Each such site gets a "signature": a
 * text that describes everything that the body needs from the site, such as the expressions of its
 * $variables. Sites with equal signatures share a handler. */
#include "compiler/probes/confinement.h"
#include "compiler/sema/sema.h"
#include "compiler/sema/supply.h"

#include <stdlib.h>
#include <string.h>

/* A probe's body, wrapped in the prologues and epilogues of one chain of aliases. */
struct assembly {
    struct node *body;
    bool is_confined;
    string_list read_names;
    struct dictionary needs_value; /* a bool for each name: whether it is read before it is set */
    struct summary summary;
    struct dictionary handlers;   /* by signature */
    struct dictionary table_keys; /* the pairs of table key and signature that are taken */
};

struct draft {
    struct handler *handler;
    struct assembly *assembly;
};

static void relocate_child(struct node **link, void *location) {
    relocate(*link, *(struct location *)location);
}

void relocate(struct node *tree, struct location location) {
    tree->location = location;
    tree->is_built_in = true;
    node_each_child(tree, relocate_child, &location);
}

static struct node *parse_once(struct sema *sema, const char *text,
                               struct node *(*parse)(struct syntax_context *, const char *)) {
    struct node *tree = dictionary_get(&sema->parsed, text);
    if (!tree) {
        tree = parse(sema->syntax, text);
        dictionary_put(sema->arena, &sema->parsed, text, tree);
    }
    return node_clone(sema->arena, tree);
}

struct node *provider_expression(struct sema *sema, const char *text) {
    return parse_once(sema, text, parse_expression);
}

static void append(struct arena *arena, struct node *block, const struct node *statement) {
    if (statement)
        vector_push(arena, &block->list, node_clone(arena, statement));
}

static void check_condition(struct node **link, void *data) {
    struct node *node = *link;
    bool is_local = node->kind == NODE_NAME && !find_global(data, node->text, node->location);
    if (is_local || node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX)
        sema_fail(data, node->location, "test it in the handler, as in { if (fd != 1) next; ... }",
                  "a probe's condition may only read globals");
    node_each_child(node, check_condition, data);
}

static void append_conditions(struct sema *sema, struct node *block, const struct layer *layer) {
    if (!layer)
        return;
    append_conditions(sema, block, layer->outer);
    if (!layer->condition)
        return;
    struct node *test = node_new(sema->arena, NODE_IF, layer->condition->location);
    test->condition = layer->condition;
    test->then = node_new(sema->arena, NODE_BLOCK, test->location);
    test->otherwise = node_new(sema->arena, NODE_NEXT, test->location);
    check_condition(&test->condition, sema);
    append(sema->arena, block, test);
}

static void append_layers(struct arena *arena, struct node *block, const struct layer *layer,
                          const struct node *body) {
    if (!layer) {
        append(arena, block, body);
        return;
    }
    append(arena, block, layer->alias ? layer->alias->prologue : NULL);
    append_layers(arena, block, layer->outer, body);
    append(arena, block, layer->alias ? layer->alias->epilogue : NULL);
}

/* Whether the layer has a built-in prologue that always ends with `next`. Such a prologue only records state
 * for its alias. It must see every hit, so the probe's conditions do not apply to it. */
static bool only_takes_notes(const struct layer *layer) {
    const struct node *prologue = layer && layer->alias ? layer->alias->prologue : NULL;
    return prologue && is_built_in(prologue->location) && prologue->list.count &&
           vector_last(&prologue->list)->kind == NODE_NEXT;
}

struct redirection {
    struct arena *arena;
    struct dictionary locals; /* names of locals, by the $variable that each replaces */
};

/* Where a built-in tapset assigns to a $variable, a local replaces that $variable for the rest of the
 * handler. */
static void redirect_variables(struct node **link, void *data) {
    struct redirection *redirection = data;
    struct node *node = *link;
    if (node->kind == NODE_ASSIGN && node->left->kind == NODE_TARGET_VARIABLE) {
        redirect_variables(&node->right, data);
        if (!is_built_in(node->location))
            return;
        dictionary_put(redirection->arena, &redirection->locals, node->left->text,
                       arena_printf(redirection->arena, "__target_%s", node->left->text));
        node = node->left;
    }
    const char *local =
        node->kind == NODE_TARGET_VARIABLE ? dictionary_get(&redirection->locals, node->text) : NULL;
    if (local) {
        node->kind = NODE_NAME;
        node->text = local;
    }
    node_each_child(node, redirect_variables, data);
}

static struct assembly *assemble(struct sema *sema, const struct probe *probe, const struct layer *layers) {
    struct assembly *assembly = arena_new(sema->arena, struct assembly);
    assembly->body = node_new(sema->arena, NODE_BLOCK, probe->location);
    assembly->is_confined = sema->options->cgroup.id && !is_built_in(probe->location);
    if (!only_takes_notes(layers))
        append_conditions(sema, assembly->body, layers);
    append_layers(sema->arena, assembly->body, layers, probe->body);
    redirect_variables(&assembly->body, &(struct redirection){.arena = sema->arena});
    assembly->read_names = prune_unread(sema, assembly->body);
    assembly->summary = summarize(sema, assembly->body);
    return assembly;
}

static const char *layers_key(struct sema *sema, const struct layer *layer) {
    const char *key = "";
    for (; layer; layer = layer->outer) {
        if (layer->alias)
            use_file(sema, layer->alias->script);
        const void *own = layer->alias ? (const void *)layer->alias : layer->condition;
        key = arena_printf(sema->arena, "%s%p", key, own);
    }
    return key;
}

static const char *script_variable(struct sema *sema, const struct site *site, const char *name) {
    return site->provider->script_variable ? site->provider->script_variable(sema->probes, site, name) : NULL;
}

/* Returns the provider's expression for a variable that the body reads before it sets it, or NULL. The test
 * walks the whole body, so it is made only for names that the provider defines. */
static const char *supplied_value(struct sema *sema, const struct site *site, struct assembly *assembly,
                                  const char *name) {
    bool *is_needed = dictionary_get(&assembly->needs_value, name);
    const char *value = !is_needed || *is_needed ? script_variable(sema, site, name) : NULL;
    if (value && !is_needed) {
        is_needed = arena_new(sema->arena, bool);
        *is_needed = needs_supplied_value(assembly->body, name);
        dictionary_put(sema->arena, &assembly->needs_value, name, is_needed);
    }
    return value && *is_needed ? value : NULL;
}

static const char *guard_of(struct sema *sema, const struct site *site) {
    return site->provider->guard ? site->provider->guard(sema->probes, site) : NULL;
}

enum mention {
    UNMENTIONED,
    IN_PLAIN_GROUP,
    IN_FULL,
};

static enum mention mention_of(const struct summary *summary, const struct cvariable *variable) {
    enum mention mention = UNMENTIONED;
    vector_each (mentioned, &summary->target_variables) {
        if (strcmp(*mentioned, variable->name) == 0)
            return IN_FULL;
        if (is_in_group(*mentioned, variable))
            mention = summary->describes_group ? IN_FULL : IN_PLAIN_GROUP;
    }
    return mention;
}

/* Adds the variables that a site sees but does not list to its signature. At different sites of one program,
 * one name may mean different variables, such as statics, or the locals around a USDT mark. */
static void describe_other_variables(struct sema *sema, FILE *signature, const struct site *site,
                                     const struct summary *summary) {
    vector_each (name, &summary->target_variables) {
        struct cvariable variable;
        if (**name != '$' && !find_site_variable(sema, site, *name) && strcmp(*name, "return") != 0 &&
            site->provider->global(sema->probes, site, *name, &variable))
            fprintf(signature, "$%s %p %d %s\n", *name, (const void *)variable.type, variable.in_memory,
                    variable.expression ? variable.expression : "");
    }
}

static void describe_site(struct sema *sema, FILE *signature, const struct site *site,
                          const struct summary *summary, bool is_entry_site) {
    const char *guard = guard_of(sema, site);
    bool depends = summary->depends_on_probe;
    fprintf(signature, "%d %d %u %u %p %s %s\n", site->event.kind, site->misses_returns,
            site->event.context_words, site->event.opaque_words, depends ? (void *)site->image : NULL,
            guard ? guard : "", depends && site->frame_key ? site->frame_key : "");
    if (!summary->target_variables.count)
        return;
    if (image_is_user_space(site->image) && site->provider->global)
        describe_other_variables(sema, signature, site, summary);
    cvariable_list variables = site_variables(sema, site);
    vector_each (variable, &variables) {
        enum mention mention = mention_of(summary, variable);
        if (mention == IN_PLAIN_GROUP && !is_entry_site && is_plain_word(sema, site, variable)) {
            fprintf(signature, "%d%d %s\n", variable->is_parameter, strcmp(variable->name, "return") == 0,
                    variable->expression);
        } else if (mention != UNMENTIONED) {
            vector_each (piece, &variable->pieces)
                fprintf(signature, "%lu %lu %s ", piece->offset, piece->size, piece->expression);
            fprintf(signature, "$%s %p %d%d%d %s\n", variable->name, (const void *)variable->type,
                    variable->in_memory, variable->is_parameter, variable->survives_return,
                    variable->expression ? variable->expression : "");
        }
    }
}

static void describe_confinement(struct sema *sema, FILE *signature, const struct site *site,
                                 const struct summary *summary) {
    struct confinement confinement = confine_site(sema->probes, site, &summary->target_variables);
    fprintf(signature, "%d%d %s\n", confinement.tests_current_task, confinement.is_decided_at_entry,
            confinement.guard);
    if (confinement.judge)
        fprintf(signature, "%u %s\n", site->raw_site->event.context_words, confinement.judge);
    const struct site *entry = entry_site_of(sema, site);
    if (entry && confinement.is_decided_at_entry) {
        describe_site(sema, signature, entry, summary, true);
        describe_confinement(sema, signature, entry, summary);
        fprintf(signature, "%s\n", site->frame_key ? site->frame_key : "");
    }
}

static const char *signature_of(struct sema *sema, const struct site *site, struct assembly *assembly) {
    char *text = NULL;
    size_t size = 0;
    FILE *signature = open_memstream(&text, &size);
    describe_site(sema, signature, site, &assembly->summary, false);
    const struct site *entry = assembly->summary.depends_on_probe ? entry_site_of(sema, site) : NULL;
    if (entry)
        describe_site(sema, signature, entry, &assembly->summary, true);
    if (assembly->is_confined)
        describe_confinement(sema, signature, site, &assembly->summary);
    vector_each (name, &assembly->read_names) {
        const char *value = supplied_value(sema, site, assembly, *name);
        if (value)
            fprintf(signature, "%s=%s\n", *name, value);
    }
    fclose(signature);
    arena_defer(sema->arena, free, text);
    return text;
}

/* Changes the signature of a site that may not share a handler with an earlier site. See event_table_key()
 * for the rule. */
static const char *distinguish_repeats(struct sema *sema, struct assembly *assembly,
                                       const struct event *event, const char *signature) {
    int table_key;
    if (!event_table_key(event, &table_key))
        return signature;
    signature = arena_printf(sema->arena, "%d%s", table_key < 0 ? table_key : 0, signature);
    for (;; signature = arena_printf(sema->arena, "+%s", signature)) {
        const char *key = arena_printf(sema->arena, "%d %s", table_key, signature);
        if (!dictionary_get(&assembly->table_keys, key)) {
            dictionary_put(sema->arena, &assembly->table_keys, key, assembly);
            return signature;
        }
    }
}

/* Returns the statements that filter the handler's hits. `used` lists the $variables that it mentions. */
static struct node *guard_block(struct binder *binder, const string_list *used) {
    struct sema *sema = binder->sema;
    const struct expansion *first = binder->handler->sites.items;
    struct node *block = node_new(sema->arena, NODE_BLOCK, first->location);
    const char *guard = guard_of(sema, first->site);
    if (guard)
        vector_push(sema->arena, &block->list, parse_once(sema, guard, parse_statements));
    if (!binder->handler->is_confined)
        return block;
    struct confinement confinement = confine_site(sema->probes, first->site, used);
    binder->handler->tests_current_task = confinement.tests_current_task;
    binder->handler->has_judge = confinement.judge;
    if (*confinement.guard)
        vector_push(sema->arena, &block->list, parse_once(sema, confinement.guard, parse_statements));
    if (confinement.is_decided_at_entry)
        bind_entry(binder, node_number(sema->arena, first->location, 0), first->location);
    return block;
}

struct node *bind_guard(struct binder *binder) {
    return bind_statement(binder, guard_block(binder, &(string_list){0}));
}

/* Inserts the assignments of the provider's variables, which behave like those of an innermost alias. */
static void supply_variables(struct sema *sema, struct node **body, const struct site *site,
                             struct assembly *assembly) {
    vector_each (name, &assembly->read_names) {
        const char *text = supplied_value(sema, site, assembly, *name);
        if (!text)
            continue;
        struct node *value = provider_expression(sema, text);
        struct node *assignment = node_new(sema->arena, NODE_ASSIGN, value->location);
        assignment->left = node_new(sema->arena, NODE_NAME, value->location);
        assignment->left->text = *name;
        assignment->right = value;
        supply_value(sema->arena, body, *name, statement_of(sema->arena, assignment));
    }
}

static void note_assigned(struct node **link, void *data) {
    struct binder *binder = data;
    if ((*link)->kind == NODE_ASSIGN && (*link)->left->kind == NODE_NAME)
        vector_push(binder->sema->arena, &binder->function->offered_names, (*link)->left->text);
    node_each_child(*link, note_assigned, data);
}

/* Collects the names that the probe's provider, aliases and body define, for hints about misspelt names. The
 * bound body cannot supply them: a name that was misspelt is never read, so pruning has removed it. */
static void note_offered_names(struct binder *binder, const struct probe *probe) {
    const struct expansion *first = binder->handler->sites.items;
    if (first->site->provider->script_variable_names)
        binder->function->offered_names =
            first->site->provider->script_variable_names(binder->sema->probes, first->site);
    binder->function->offered_names.capacity = 0; /* the provider's list is copied before it grows */
    node_each_child(probe->body, note_assigned, binder);
    for (const struct layer *layer = first->layers; layer; layer = layer->outer)
        if (layer->alias && layer->alias->prologue)
            node_each_child(layer->alias->prologue, note_assigned, binder);
}

/* Adds a handler that helps `served`, and runs only the guard of its sites. */
static void add_assistant(struct sema *sema, const struct handler *served, expansion_list sites,
                          bool notes_handovers) {
    if (!sites.items)
        return;
    struct handler *assistant = arena_new(sema->arena, struct handler);
    assistant->sites = sites;
    assistant->is_assistant = true;
    assistant->notes_handovers = notes_handovers;
    assistant->is_confined = served->is_confined && !notes_handovers;
    assistant->function = new_function(sema, served->function->name, served->function->location);
    struct binder binder = {.sema = sema, .function = assistant->function, .handler = assistant};
    binder.top = &binder;
    assistant->function->body = bind_guard(&binder);
    vector_push(sema->arena, &sema->model->handlers, assistant);
}

static void add_miss_counter(struct sema *sema, const struct handler *handler) {
    expansion_list sites = {0};
    vector_each (site, &handler->sites) {
        vector_push(sema->arena, &sites, *site);
        vector_last(&sites).site = site->site->provider->counting_site(sema->probes, site->site);
    }
    add_assistant(sema, handler, sites, false);
}

static void add_handover_handler(struct sema *sema, const struct handler *handler) {
    expansion_list sites = {0};
    vector_each (site, &handler->sites)
        vector_each (handover, &site->site->handovers) {
            vector_push(sema->arena, &sites, *site);
            vector_last(&sites).site = *handover;
        }
    add_assistant(sema, handler, sites, true);
}

static void add_judging_handler(struct sema *sema, const struct handler *handler, const string_list *used,
                                enum attach_order order) {
    expansion_list sites = {0};
    vector_each (site, &handler->sites) {
        vector_push(sema->arena, &sites, *site);
        vector_last(&sites).site = judging_site(sema->probes, site->site, used, order);
    }
    add_assistant(sema, handler, sites, true);
}

/* Returns the location in the user's script that is responsible for a site. For a tapset's own probe, that is
 * where the script first used the tapset. */
static struct location cause_of(const struct sema *sema, const struct expansion *expansion) {
    return is_library_location(expansion->location) ? sema->file_use : expansion->location;
}

static void note_flag(struct sema *sema, struct handler *handler) {
    const struct layer *layers = handler->sites.items[0].layers;
    for (const struct layer *layer = only_takes_notes(layers) ? NULL : layers; layer; layer = layer->outer) {
        const struct node *test = layer->condition;
        bool is_negated = test && test->kind == NODE_UNARY && test->op == OP_NOT;
        const struct node *name = is_negated ? test->left : test;
        if (name && name->kind == NODE_NAME) {
            handler->flag = global_variable(sema, find_global(sema, name->text, name->location));
            handler->is_flag_negated = is_negated;
        }
    }
}

static void bind_handler(struct sema *sema, const struct probe *probe, struct draft draft) {
    struct handler *handler = draft.handler;
    const struct expansion *first = handler->sites.items;
    sema->called_from = cause_of(sema, first);
    handler->probe = probe;
    handler->is_confined = draft.assembly->is_confined;
    handler->function = new_function(sema, first->site->point, first->location);
    handler->function->site = first->site;
    struct binder binder = {
        .sema = sema, .function = handler->function, .handler = handler, .probe_body = probe->body};
    binder.top = &binder;
    struct node *body = guard_block(&binder, &draft.assembly->summary.target_variables);
    append(sema->arena, body, draft.assembly->body);
    supply_variables(sema, &vector_last(&body->list), first->site, draft.assembly);
    handler->function->body = bind_statement(&binder, body);
    note_offered_names(&binder, probe);
    note_flag(sema, handler);
    if (first->site->misses_returns &&
        !(handler->entry && handler->entry->sites.items[0].site->counts_misses))
        add_miss_counter(sema, handler);
    /* An entry handler is listed before its return handler, so it is also armed first. */
    if (handler->entry)
        vector_push(sema->arena, &sema->model->handlers, handler->entry);
    vector_push(sema->arena, &sema->model->handlers, handler);
    /* The handler for handovers is listed last, because kprobes are armed in reverse order. The site on a
     * split function's part is then left out if its handovers could not be armed. */
    add_handover_handler(sema, handler);
    if (handler->has_judge) {
        add_judging_handler(sema, handler, &draft.assembly->summary.target_variables, ATTACH_FIRST);
        add_judging_handler(sema, handler, &draft.assembly->summary.target_variables, ATTACH_LAST);
    }
}

/* Links the locals of the same name among a probe's handlers. A variable that only some sites assign then has
 * the same type at all sites, and gets no "never assigned" warning. */
static void share_assignments(struct sema *sema, const struct draft *drafts, size_t count) {
    struct dictionary assigned = {0};
    for (size_t i = 0; i < count; i++)
        vector_each (local, &drafts[i].handler->function->locals)
            if ((*local)->assignments)
                dictionary_put(sema->arena, &assigned, (*local)->name, *local);
    for (size_t i = 0; i < count; i++)
        vector_each (local, &drafts[i].handler->function->locals)
            if (!(*local)->assignments)
                (*local)->assigned_twin = dictionary_get(&assigned, (*local)->name);
}

void add_handlers(struct sema *sema, const struct probe *probe) {
    struct expander expander = {sema->probes, sema->syntax->library, sema->script};
    add_handlers_at(sema, probe, expand_probe(&expander, probe));
}

void add_handlers_at(struct sema *sema, const struct probe *probe, expansion_list expansions) {
    struct dictionary assemblies = {0};
    VECTOR(struct draft) drafts = {0};
    vector_each (expansion, &expansions) {
        sema->called_from = cause_of(sema, expansion);
        const char *key = layers_key(sema, expansion->layers);
        struct assembly *assembly = dictionary_get(&assemblies, key);
        if (!assembly) {
            assembly = assemble(sema, probe, expansion->layers);
            dictionary_put(sema->arena, &assemblies, key, assembly);
        }
        const char *signature = distinguish_repeats(sema, assembly, &expansion->site->event,
                                                    signature_of(sema, expansion->site, assembly));
        struct handler *handler = dictionary_get(&assembly->handlers, signature);
        if (!handler) {
            handler = arena_new(sema->arena, struct handler);
            dictionary_put(sema->arena, &assembly->handlers, signature, handler);
            vector_push(sema->arena, &drafts, (struct draft){handler, assembly});
        }
        vector_push(sema->arena, &handler->sites, *expansion);
    }
    vector_each (draft, &drafts)
        bind_handler(sema, probe, *draft);
    if (drafts.count > 1)
        share_assignments(sema, drafts.items, drafts.count);
}
