/* Binds statements, leaving out those that cannot be reached. */
#include "compiler/sema/sema.h"

#include <string.h>

struct node *statement_of(struct arena *arena, struct node *expression) {
    struct node *statement = node_new(arena, NODE_EXPRESSION, expression->location);
    statement->left = expression;
    return statement;
}

struct node *assignment_statement(struct arena *arena, struct variable *variable, struct node *value) {
    struct node *assignment = node_new(arena, NODE_ASSIGN, value->location);
    assignment->left = variable_node(arena, variable, value->location);
    assignment->right = value;
    variable->assignments++;
    return statement_of(arena, assignment);
}

static struct node *bind_optional(struct binder *binder, struct node *expression) {
    return expression ? bind_expression(binder, expression) : NULL;
}

static bool leaves(const struct node *statement) {
    if (statement->kind == NODE_BLOCK)
        return statement->list.count && leaves(vector_last(&statement->list));
    return statement->kind == NODE_NEXT || statement->kind == NODE_RETURN || statement->kind == NODE_BREAK ||
           statement->kind == NODE_CONTINUE;
}

static struct node *bind_block(struct binder *binder, struct node *block) {
    size_t kept = 0;
    for (size_t i = 0; i < block->list.count && !(kept && leaves(block->list.items[kept - 1])); i++) {
        struct node *statement = bind_statement(binder, block->list.items[i]);
        if (statement->kind != NODE_BLOCK || statement->list.count)
            block->list.items[kept++] = statement;
    }
    block->list.count = kept;
    return kept == 1 && block->list.items[0]->kind == NODE_BLOCK ? block->list.items[0] : block;
}

static struct node *bind_if(struct binder *binder, struct node *node) {
    node->condition = bind_expression(binder, node->condition);
    if (node->condition->kind == NODE_NUMBER) {
        struct node *taken = node->condition->number ? node->then : node->otherwise;
        return taken ? bind_statement(binder, taken)
                     : node_new(binder->sema->arena, NODE_BLOCK, node->location);
    }
    node->then = bind_statement(binder, node->then);
    if (node->otherwise)
        node->otherwise = bind_statement(binder, node->otherwise);
    return node;
}

static void bind_loop_body(struct binder *binder, struct node *loop) {
    binder->loop_depth++;
    loop->body = bind_statement(binder, loop->body);
    binder->loop_depth--;
}

static struct node *bind_receiver(struct binder *binder, struct node *name) {
    name = bind_name(binder, name, 0);
    variable_of(name)->assignments++;
    return name;
}

/* Binds an array, or a slice of one such as a[1, *]. A `key_count` of -1 allows any number of keys. */
static struct node *bind_slice(struct binder *binder, struct node *node, long key_count) {
    if (node->kind != NODE_INDEX)
        return bind_name(binder, node, key_count);
    if (key_count >= 0 && node->list.count != (size_t)key_count)
        sema_fail(binder->sema, node->location, NULL, "the slice has %zu keys, and the loop %ld",
                  node->list.count, key_count);
    node->left = bind_name(binder, node->left, (long)node->list.count);
    bind_keys(binder, &node->list, true);
    return node;
}

/* In a built-in macro, a name that starts with __each_ is a new variable in each loop. So one handler can use
 * the macro on arrays with different types of key. */
static struct node *bind_loop_variable(struct binder *binder, struct node *name) {
    if (name->kind == NODE_NAME && name->is_built_in &&
        strncmp(name->text, "__each_", strlen("__each_")) == 0)
        add_local(binder, name->text, name->location);
    return bind_receiver(binder, name);
}

static void bind_sort_extractor(struct sema *sema, struct node *loop) {
    struct variable *array = variable_of(loop->collection);
    struct meaning *meaning = meaning_of(sema->arena, loop);
    meaning->builtin = extractor_named(loop->text);
    if (!meaning->builtin)
        sema_fail(sema, loop->collection->location, NULL, "statistics cannot be sorted by @%s", loop->text);
    note_extractor(array, meaning->builtin);
    if (meaning->builtin != BUILTIN_PERCENTILE && loop->sort_argument)
        sema_fail(sema, loop->sort_argument->location, NULL, "@%s takes no argument here", loop->text);
    if (meaning->builtin != BUILTIN_PERCENTILE)
        return;
    if (!loop->sort_argument)
        sema_fail(sema, loop->collection->location, "write @percentile(99)- or @percentile(99)+",
                  "sorting by @percentile needs a percentage");
    meaning->percentile = bind_percentage(sema, array, loop->sort_argument);
    array->percentiles.items[meaning->percentile].is_sorted_by = true;
}

static struct node *bind_foreach(struct binder *binder, struct node *loop) {
    struct sema *sema = binder->sema;
    if (names_histogram(loop->collection)) {
        if (loop->list.count != 1 || loop->sort_direction)
            sema_fail(sema, loop->location, NULL,
                      "a histogram's buckets have one index, and cannot be sorted");
        loop->collection = bind_histogram(binder, loop->collection);
    } else {
        loop->collection = bind_slice(binder, loop->collection, (long)loop->list.count);
    }
    if (loop->text)
        bind_sort_extractor(sema, loop);
    vector_each (key, &loop->list)
        *key = bind_loop_variable(binder, *key);
    if (loop->bound_value)
        loop->bound_value = bind_loop_variable(binder, loop->bound_value);
    loop->limit = bind_optional(binder, loop->limit);
    bind_loop_body(binder, loop);
    return loop;
}

/* In a function, `next` hands the arguments on to the next overload. */
static struct node *bind_next_overload(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    if (!binder->overloads.count) {
        struct node *message = node_string(arena, node->location, "all functions exhausted");
        return statement_of(arena, intrinsic_call(binder, "__raise", node->location, message, NULL));
    }
    struct node *call = node_new(arena, NODE_CALL, node->location);
    call->text = binder->function->name;
    vector_each (argument, &binder->original_arguments)
        vector_push(arena, &call->list, variable_node(arena, *argument, node->location));
    node->kind = NODE_RETURN;
    node->left = call_overloads(binder, call, binder->overloads);
    return node;
}

static struct node *bind_by_kind(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    switch (node->kind) {
    case NODE_BLOCK:
        return bind_block(binder, node);
    case NODE_EXPRESSION:
        node->left = bind_expression(binder, node->left);
        return node;
    case NODE_IF:
        return bind_if(binder, node);
    case NODE_FOR:
        node->start = bind_optional(binder, node->start);
        node->condition = bind_optional(binder, node->condition);
        bind_loop_body(binder, node);
        node->step = bind_optional(binder, node->step);
        return node;
    case NODE_FOREACH:
        return bind_foreach(binder, node);
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (!binder->loop_depth)
            sema_fail(sema, node->location,
                      binder->is_function ? "'return' leaves a function" : "'next' leaves a probe's handler",
                      "'%s' is not inside a loop", node->kind == NODE_BREAK ? "break" : "continue");
        return node;
    case NODE_NEXT:
        return binder->is_function ? bind_next_overload(binder, node) : node;
    case NODE_RETURN:
        if (!binder->is_function)
            sema_fail(sema, node->location, "'next' leaves a probe's handler",
                      "'return' is not inside a function");
        node->left = bind_optional(binder, node->left);
        if (node->left)
            assign_ctype(sema, &binder->function->result, ctype_of(node->left));
        return node;
    case NODE_DELETE:
        node->left = bind_slice(binder, node->left, -1);
        variable_of(node->left)->assignments++;
        return node;
    case NODE_TRY:
        node->attempt = bind_statement(binder, node->attempt);
        if (node->message)
            node->message = bind_receiver(binder, node->message);
        node->recovery = bind_statement(binder, node->recovery);
        return node;
    default: /* a function's body in embedded C */
        return bind_embedded_body(binder, node);
    }
}

struct node *bind_statement(struct binder *binder, struct node *node) {
    enter_nesting(binder->sema, node->location);
    node = bind_by_kind(binder, node);
    binder->sema->binding_depth--;
    return node;
}
