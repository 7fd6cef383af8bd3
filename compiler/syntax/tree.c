/* Makes, copies and walks the nodes of syntax trees. */
#include "compiler/syntax/tree.h"

struct node *node_new(struct arena *arena, enum node_kind kind, struct location location) {
    struct node *node = arena_new(arena, struct node);
    node->kind = kind;
    node->location = location;
    return node;
}

struct node *node_number(struct arena *arena, struct location location, int64_t number) {
    struct node *node = node_new(arena, NODE_NUMBER, location);
    node->number = number;
    return node;
}

struct node *node_string(struct arena *arena, struct location location, const char *text) {
    struct node *node = node_new(arena, NODE_STRING, location);
    node->text = text;
    return node;
}

struct location location_span(struct location first, struct location last) {
    if (first.source == last.source && last.offset + last.length > first.offset + first.length)
        first.length = last.offset + last.length - first.offset;
    return first;
}

struct node *node_binary(struct arena *arena, enum operator_kind op, struct node *left, struct node *right) {
    struct node *node = node_new(arena, NODE_BINARY, location_span(left->location, right->location));
    node->op = op;
    node->left = left;
    node->right = right;
    return node;
}

static void clone_in_place(struct node **child, void *arena) {
    *child = node_clone(arena, *child);
}

struct node *node_clone(struct arena *arena, const struct node *node) {
    if (!node)
        return NULL;
    struct node *copy = arena_copy(arena, node, sizeof *node);
    size_t count = node->list.count;
    copy->list.items = count ? arena_copy(arena, node->list.items, count * sizeof(struct node *)) : NULL;
    copy->list.capacity = count;
    node_each_child(copy, clone_in_place, arena);
    return copy;
}

void node_each_child(struct node *node, void (*visit)(struct node **child, void *data), void *data) {
    for (size_t i = 0; i < COUNT_OF(node->child); i++)
        if (node->child[i])
            visit(&node->child[i], data);
    for (size_t i = 0; i < node->list.count; i++)
        if (node->list.items[i])
            visit(&node->list.items[i], data);
}

const char *operator_text(enum operator_kind op) {
    static const char *const texts[] = {
        [OP_NONE] = "",
        [OP_ADD] = "+",
        [OP_SUBTRACT] = "-",
        [OP_MULTIPLY] = "*",
        [OP_DIVIDE] = "/",
        [OP_REMAINDER] = "%",
        [OP_SHIFT_LEFT] = "<<",
        [OP_SHIFT_RIGHT] = ">>",
        [OP_SHIFT_RIGHT_UNSIGNED] = ">>>",
        [OP_BIT_AND] = "&",
        [OP_BIT_OR] = "|",
        [OP_BIT_XOR] = "^",
        [OP_CONCATENATE] = ".",
        [OP_EQUAL] = "==",
        [OP_NOT_EQUAL] = "!=",
        [OP_LESS] = "<",
        [OP_LESS_EQUAL] = "<=",
        [OP_GREATER] = ">",
        [OP_GREATER_EQUAL] = ">=",
        [OP_MATCH] = "=~",
        [OP_NOT_MATCH] = "!~",
        [OP_AND] = "&&",
        [OP_OR] = "||",
        [OP_NEGATE] = "-",
        [OP_PLUS] = "+",
        [OP_NOT] = "!",
        [OP_COMPLEMENT] = "~",
        [OP_ACCUMULATE] = "<<<",
    };
    return texts[op];
}

const char *value_type_name(enum value_type type) {
    static const char *const names[] = {
        [TYPE_UNKNOWN] = "unknown",     [TYPE_LONG] = "long",     [TYPE_STRING] = "string",
        [TYPE_STATISTIC] = "statistic", [TYPE_NONE] = "no value",
    };
    return names[type];
}
