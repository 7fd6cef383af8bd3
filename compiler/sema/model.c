/* Questions about the elaborated script that several passes ask. */
#include "compiler/sema/model.h"

#include <string.h>

struct variable *variable_of(const struct node *node) {
    if (node->kind == NODE_INDEX)
        node = node->left;
    return node->kind == NODE_NAME && node->meaning ? node->meaning->variable : NULL;
}

enum builtin builtin_of(const struct node *node) {
    return node->kind == NODE_CALL && node->meaning ? node->meaning->builtin : BUILTIN_NONE;
}

bool is_histogram(const struct node *node) {
    return builtin_of(node) == BUILTIN_HISTOGRAM;
}

static bool any_node(const struct node *node, bool (*test)(const struct node *, const void *),
                     const void *data) {
    if (!node)
        return false;
    if (test(node, data))
        return true;
    for (size_t i = 0; i < COUNT_OF(node->child); i++)
        if (any_node(node->child[i], test, data))
            return true;
    vector_each (item, &node->list)
        if (any_node(*item, test, data))
            return true;
    return false;
}

static bool changes_variable(const struct node *node, const void *unused) {
    (void)unused;
    if (node->kind == NODE_CALL && node->meaning->function)
        return node->meaning->function->effects.traits & TRAIT_CHANGES_GLOBALS;
    return node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX;
}

bool has_side_effects(const struct node *node) {
    return any_node(node, changes_variable, NULL);
}

static bool names_variable(const struct node *node, const void *variable) {
    return node->kind == NODE_NAME && variable_of(node) == variable;
}

bool mentions_variable(const struct node *node, const struct variable *variable) {
    return any_node(node, names_variable, variable);
}

unsigned access_to(const struct effects *effects, const struct variable *global) {
    vector_each (use, &effects->globals)
        if (use->global == global)
            return use->access;
    return 0;
}

const struct event *handler_event(const struct handler *handler) {
    return &handler->sites.items[0].site->event;
}

struct attribute expansion_attribute(const struct expansion *expansion, const char *key) {
    const struct event_traits *traits = &event_traits[expansion->site->event.kind];
    const struct attribute *own = site_attribute(expansion->site, key);
    const struct attribute common[] = {
        {.key = "point", .string = expansion->site->point},
        {.key = "name_in_script", .string = expansion->name_in_script},
        {.key = "event", .string = traits->name},
        {.key = "context", .string = traits->context},
    };
    for (size_t i = 0; i < COUNT_OF(common) && !own; i++)
        if (strcmp(common[i].key, key) == 0)
            return common[i];
    return own ? *own : (struct attribute){0};
}

int64_t evaluate_operator(enum operator_kind op, int64_t left, int64_t right) {
    word a = (word)left;
    word b = (word)right;
    switch (op) {
    case OP_ADD:
        return (int64_t)(a + b);
    case OP_SUBTRACT:
        return (int64_t)(a - b);
    case OP_MULTIPLY:
        return (int64_t)(a * b);
    case OP_DIVIDE:
        return right == -1 ? (int64_t)-a : left / right;
    case OP_REMAINDER:
        return right == -1 ? 0 : left % right;
    case OP_SHIFT_LEFT:
        return (int64_t)(a << (b & 63));
    case OP_SHIFT_RIGHT:
        return left >> (b & 63);
    case OP_SHIFT_RIGHT_UNSIGNED:
        return (int64_t)(a >> (b & 63));
    case OP_BIT_AND:
        return left & right;
    case OP_BIT_OR:
        return left | right;
    case OP_BIT_XOR:
        return left ^ right;
    case OP_EQUAL:
        return left == right;
    case OP_NOT_EQUAL:
        return left != right;
    case OP_LESS:
        return left < right;
    case OP_LESS_EQUAL:
        return left <= right;
    case OP_GREATER:
        return left > right;
    case OP_GREATER_EQUAL:
        return left >= right;
    case OP_AND:
        return left && right;
    case OP_OR:
        return left || right;
    case OP_NEGATE:
        return (int64_t)-a;
    case OP_NOT:
        return !left;
    case OP_COMPLEMENT:
        return ~left;
    default:
        return left;
    }
}
