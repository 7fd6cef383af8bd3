/* Removes assignments to locals that nothing reads, before those assignments are bound.
 *
 * An alias defines many variables, and a script uses few of them. After pruning, the unused ones cost
 * nothing, and the $variables that they read need not exist on this kernel. */
#include "compiler/sema/sema.h"

struct pruning {
    struct sema *sema;
    struct dictionary is_read;
    string_list read;
    bool changed;
};

static bool assigns_to_name(const struct node *statement) {
    return statement->kind == NODE_EXPRESSION && statement->left->kind == NODE_ASSIGN &&
           statement->left->op != OP_ACCUMULATE && statement->left->left->kind == NODE_NAME;
}

static void note_read(struct pruning *pruning, const char *name) {
    if (dictionary_get(&pruning->is_read, name))
        return;
    dictionary_put(pruning->sema->arena, &pruning->is_read, name, pruning);
    vector_push(pruning->sema->arena, &pruning->read, name);
}

static void note_reads(struct node **link, void *data) {
    struct pruning *pruning = data;
    struct node *node = *link;
    if (assigns_to_name(node)) {
        note_reads(&node->left->right, data);
        return;
    }
    if (node->kind == NODE_NAME)
        note_read(pruning, node->text);
    if (node->kind == NODE_EMBEDDED) {
        string_list parameters = embedded_parameters(pruning->sema->arena, node);
        vector_each (name, &parameters)
            note_read(pruning, *name);
    }
    node_each_child(node, note_reads, data);
}

static bool is_empty(const struct node *statement) {
    if (!statement)
        return true;
    if (statement->kind != NODE_BLOCK)
        return false;
    vector_each (item, &statement->list)
        if (!is_empty(*item))
            return false;
    return true;
}

/* Whether the statement can be removed without losing a side effect of `expression`. By convention, the
 * values that the built-in tapsets assign or test have no side effects. */
static bool may_drop(struct sema *sema, const struct node *statement, const struct node *expression) {
    bool divides = assigns_to_name(statement) &&
                   (statement->left->op == OP_DIVIDE || statement->left->op == OP_REMAINDER);
    return is_built_in(statement->location) ||
           (!sema->options->unoptimized && !divides && is_free_of_effects(sema, expression));
}

static bool is_useless(struct pruning *pruning, const struct node *node) {
    struct sema *sema = pruning->sema;
    if (assigns_to_name(node)) {
        const struct node *name = node->left->left;
        return !dictionary_get(&pruning->is_read, name->text) &&
               !find_global(sema, name->text, name->location) && may_drop(sema, node, node->left->right);
    }
    if (node->kind == NODE_IF)
        return is_empty(node->then) && is_empty(node->otherwise) && may_drop(sema, node, node->condition);
    return node->kind == NODE_TRY && is_empty(node->attempt);
}

static void prune(struct node **link, void *data) {
    struct pruning *pruning = data;
    if ((*link)->kind < NODE_BLOCK)
        return;
    node_each_child(*link, prune, data);
    if (is_useless(pruning, *link)) {
        *link = node_new(pruning->sema->arena, NODE_BLOCK, (*link)->location);
        pruning->changed = true;
    }
}

string_list prune_unread(struct sema *sema, struct node *body) {
    enum {
        MOST_ROUNDS = 32
    }; /* each round removes one more step of a chain of assignments */
    for (int round = 1;; round++) {
        struct pruning pruning = {.sema = sema};
        note_reads(&body, &pruning);
        if (round < MOST_ROUNDS)
            prune(&body, &pruning);
        if (!pruning.changed)
            return pruning.read;
    }
}
