/* Finds facts about unbound trees: what they need from their probe, and whether they have side effects.
 *
 * A function that reads $variables depends on its caller's probe, so it is bound again for each handler. The
 * built-in functions never read $variables, so they are not searched for them. */
#include "compiler/sema/sema.h"

#include <string.h>

struct function_facts {
    bool has_summary, has_purity, is_pure;
    struct summary summary;
};

struct summarizing {
    struct sema *sema;
    struct summary summary;
    struct dictionary seen; /* names of $variables, and declarations */
    VECTOR(struct function_facts *) reached;
};

static bool is_first_sight(struct summarizing *summarizing, const char *key) {
    if (dictionary_get(&summarizing->seen, key))
        return false;
    dictionary_put(summarizing->sema->arena, &summarizing->seen, key, summarizing);
    return true;
}

static void note_target_variable(struct summarizing *summarizing, const char *name) {
    if (is_first_sight(summarizing, name))
        vector_push(summarizing->sema->arena, &summarizing->summary.target_variables, name);
}

static void add_callee(struct summarizing *summarizing, const struct function_declaration *callee);

static void add_to_summary(struct node **link, void *data) {
    struct summarizing *summarizing = data;
    struct sema *sema = summarizing->sema;
    struct node *node = *link;
    struct summary *summary = &summarizing->summary;
    if (node->kind == NODE_TARGET_VARIABLE) {
        summary->depends_on_probe = true;
        note_target_variable(summarizing, node->text);
    } else if (node->kind == NODE_AT && !is_built_in(node->location)) {
        bool has_default_image = (strcmp(node->text, "cast") == 0 && node->list.count == 2) ||
                                 (strcmp(node->text, "var") == 0 && node->list.count == 1);
        summary->depends_on_probe |= has_default_image;
    } else if (node->kind == NODE_CALL && !is_built_in(node->location)) {
        declaration_list callees = functions_of_call(sema, node);
        vector_each (callee, &callees)
            if (!is_built_in((*callee)->location) &&
                is_first_sight(summarizing, pointer_key(sema->arena, *callee)))
                add_callee(summarizing, *callee);
    }
    if (node->kind == NODE_PRETTY && node->left->kind == NODE_TARGET_VARIABLE && node->left->text[0] == '$')
        summary->describes_group = true;
    if (node->kind == NODE_AT && strcmp(node->text, "entry") == 0)
        summary->uses_entry = summary->depends_on_probe = true;
    summary->depends_on_probe |=
        node->kind == NODE_AT && (strcmp(node->text, "perf") == 0 || strcmp(node->text, "errno") == 0);
    if (node->kind == NODE_AT && strcmp(node->text, "var") == 0 && node->list.count == 1 &&
        node->list.items[0]->kind == NODE_STRING)
        note_target_variable(summarizing, node->list.items[0]->text);
    node_each_child(node, add_to_summary, data);
}

static struct function_facts *facts_about(struct sema *sema, const struct function_declaration *declaration) {
    const char *key = pointer_key(sema->arena, declaration);
    struct function_facts *facts = dictionary_get(&sema->summaries, key);
    if (!facts) {
        facts = arena_new(sema->arena, struct function_facts);
        dictionary_put(sema->arena, &sema->summaries, key, facts);
    }
    return facts;
}

/* Adds a called function to the summary. Most functions need nothing from their probe, even through their
 * callees. A search that finds no such need marks every function that it reached, and later searches skip
 * those. So a chain of calls is walked only once. */
static void add_callee(struct summarizing *summarizing, const struct function_declaration *callee) {
    struct function_facts *facts = facts_about(summarizing->sema, callee);
    if (facts->has_summary && !facts->summary.depends_on_probe)
        return;
    vector_push(summarizing->sema->arena, &summarizing->reached, facts);
    add_to_summary((struct node **)&callee->body, summarizing);
}

struct summary summarize(struct sema *sema, const struct node *tree) {
    struct summarizing summarizing = {.sema = sema};
    add_to_summary((struct node **)&tree, &summarizing);
    if (!summarizing.summary.depends_on_probe)
        vector_each (facts, &summarizing.reached)
            (*facts)->has_summary = true;
    return summarizing.summary;
}

struct summary summarize_function(struct sema *sema, const struct function_declaration *declaration) {
    struct function_facts *facts = facts_about(sema, declaration);
    if (!facts->has_summary && !is_built_in(declaration->location))
        facts->summary = summarize(sema, declaration->body);
    facts->has_summary = true;
    return facts->summary;
}

static bool is_pure(struct sema *sema, const struct node *node, bool in_function);

static bool is_pure_call(struct sema *sema, const struct node *call) {
    bool is_builtin = false;
    bool pure = is_pure_builtin(sema, call, &is_builtin);
    if (is_builtin)
        return pure;
    declaration_list callees = functions_of_call(sema, call);
    vector_each (callee, &callees) {
        struct function_facts *facts = facts_about(sema, *callee);
        if (!facts->has_purity) {
            facts->has_purity = true; /* set first, so that recursion counts as a side effect */
            facts->is_pure = is_pure(sema, (*callee)->body, true);
        }
        if (!facts->is_pure)
            return false;
    }
    return callees.count > 0;
}

/* Whether an lvalue is a local variable. A private global of a tapset that is not in use yet does not
 * resolve, so a name that starts with _ is taken to be a global. */
static bool is_local_of_function(struct sema *sema, const struct node *lvalue) {
    return lvalue->kind == NODE_NAME && !find_global(sema, lvalue->text, lvalue->location) &&
           lvalue->text[0] != '_';
}

static bool is_pure(struct sema *sema, const struct node *node, bool in_function) {
    if (!node)
        return true;
    bool changes = node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX || node->kind == NODE_DELETE;
    if (changes && !(in_function && is_local_of_function(sema, node->left)))
        return false;
    bool matches = node->kind == NODE_BINARY && (node->op == OP_MATCH || node->op == OP_NOT_MATCH);
    if (matches || node->kind == NODE_EMBEDDED || (node->kind == NODE_CALL && !is_pure_call(sema, node)))
        return false;
    for (size_t i = 0; i < COUNT_OF(node->child); i++)
        if (!is_pure(sema, node->child[i], in_function))
            return false;
    vector_each (item, &node->list)
        if (!is_pure(sema, *item, in_function))
            return false;
    return true;
}

bool is_free_of_effects(struct sema *sema, const struct node *expression) {
    return is_pure(sema, expression, false);
}

bool assigns_to(const struct node *tree, const struct node *variable) {
    if (!tree)
        return false;
    if (tree->kind == NODE_ASSIGN || tree->kind == NODE_POSTFIX) {
        const struct node *lvalue = tree->left->kind == NODE_INDEX ? tree->left->left : tree->left;
        if (lvalue->kind == variable->kind && strcmp(lvalue->text, variable->text) == 0)
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(tree->child); i++)
        if (assigns_to(tree->child[i], variable))
            return true;
    vector_each (item, &tree->list)
        if (assigns_to(*item, variable))
            return true;
    return false;
}
