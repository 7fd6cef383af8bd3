#include "compiler/sema/supply.h"

#include <string.h>

struct search {
    const char *name;
    bool found;
};

static void look_for_name(struct node **link, void *data) {
    struct search *search = data;
    if ((*link)->kind == NODE_NAME && strcmp((*link)->text, search->name) == 0)
        search->found = true;
    if (!search->found)
        node_each_child(*link, look_for_name, data);
}

static bool mentions(struct node *node, const char *name) {
    struct search search = {name, false};
    if (node)
        look_for_name(&node, &search);
    return search.found;
}

/* Returns the link to the innermost statement that runs at most once, and before every use of `name`.
 * `is_alone` says that no use follows `*link`, so the result may be within a branch. Otherwise it must be a
 * statement that always runs. */
static struct node **first_use(struct node **link, const char *name, bool is_alone) {
    struct node *node = *link;
    if (node->kind == NODE_IF && is_alone && !mentions(node->condition, name)) {
        bool in_then = mentions(node->then, name);
        if (in_then != mentions(node->otherwise, name))
            return first_use(in_then ? &node->then : &node->otherwise, name, true);
    }
    if (node->kind != NODE_BLOCK)
        return link;
    struct node **first = NULL;
    vector_each (statement, &node->list) {
        if (!mentions(*statement, name))
            continue;
        if (first)
            return first_use(first, name, false);
        first = statement;
    }
    return first ? first_use(first, name, is_alone) : link;
}

bool needs_supplied_value(struct node *body, const char *name) {
    const struct node *use = *first_use(&body, name, true);
    const struct node *assignment = use->kind == NODE_EXPRESSION ? use->left : NULL;
    return !assignment || assignment->kind != NODE_ASSIGN || assignment->op != OP_NONE ||
           assignment->left->kind != NODE_NAME || mentions(assignment->right, name);
}

void supply_value(struct arena *arena, struct node **body, const char *name, struct node *statement) {
    struct node **use = first_use(body, name, true);
    struct node *block = node_new(arena, NODE_BLOCK, (*use)->location);
    vector_push(arena, &block->list, statement);
    vector_push(arena, &block->list, *use);
    *use = block;
}
