/* Binds expressions: resolves each name, and folds constants.
 *
 * Binding follows the order of the text, and never enters a branch that a constant condition rules out. So a
 * $variable behind a false @defined need not exist. And a script variable has the C type of the value that
 * was assigned to it earlier in the text. */
#include "compiler/sema/remedies.h"

#include <string.h>

enum {
    MAX_BINDING_DEPTH = 4000
};

struct function *new_function(struct sema *sema, const char *name, struct location location) {
    struct function *function = arena_new(sema->arena, struct function);
    function->name = function->result.name = name;
    function->location = function->result.location = location;
    function->used_at = is_library_location(location) ? sema->called_from : location;
    function->index = (unsigned)sema->model->functions.count;
    vector_push(sema->arena, &sema->model->functions, function);
    return function;
}

struct variable *add_local(struct binder *binder, const char *name, struct location location) {
    struct arena *arena = binder->sema->arena;
    struct variable *local = arena_new(arena, struct variable);
    *local = (struct variable){
        .name = name, .location = location, .index = (unsigned)binder->function->locals.count};
    vector_push(arena, &binder->function->locals, local);
    dictionary_put(arena, &binder->locals, name, local);
    return local;
}

struct meaning *meaning_of(struct arena *arena, struct node *node) {
    if (!node->meaning)
        node->meaning = arena_new(arena, struct meaning);
    return node->meaning;
}

const struct ctype *ctype_of(const struct node *node) {
    return node->meaning ? node->meaning->ctype : NULL;
}

struct node *variable_node(struct arena *arena, struct variable *variable, struct location location) {
    struct node *node = node_new(arena, NODE_NAME, location);
    node->text = variable->name;
    meaning_of(arena, node)->variable = variable;
    node->meaning->ctype = variable->ctype;
    return node;
}

static bool is_same_ctype(const struct ctype *a, const struct ctype *b) {
    return a == b || (image_is_user_space(a->image) == image_is_user_space(b->image) &&
                      strcmp(ctype_name(a), ctype_name(b)) == 0);
}

void assign_ctype(struct sema *sema, struct variable *variable, const struct ctype *ctype) {
    if (!ctype || variable->has_mixed_ctypes || ctype_target(ctype)->kind == CTYPE_VOID)
        return;
    if (!variable->ctype || is_same_ctype(variable->ctype, ctype)) {
        variable->ctype = ctype;
        return;
    }
    if (variable->followed_at.source)
        sema_fail(sema, variable->followed_at, "say which with @cast", "'%s' holds both a %s and a %s",
                  variable->name, ctype_name(variable->ctype), ctype_name(ctype));
    variable->has_mixed_ctypes = true;
    variable->ctype = NULL;
}

static struct variable *find_variable(struct binder *binder, const struct node *name) {
    struct variable *local = dictionary_get(&binder->locals, name->text);
    if (local && local->index < binder->function->parameter_count)
        return local;
    const struct global_declaration *global = find_global(binder->sema, name->text, name->location);
    if (!global)
        return local ? local : add_local(binder, name->text, name->location);
    struct location outer = binder->sema->called_from;
    if (!is_library_location(name->location))
        binder->sema->called_from = name->location;
    struct variable *variable = global_variable(binder->sema, global);
    binder->sema->called_from = outer;
    return variable;
}

static void set_shape(struct sema *sema, struct variable *variable, size_t key_count,
                      struct location location) {
    if (!variable->declaration && key_count)
        sema_fail(sema, location,
                  arena_printf(sema->arena, "declare it with 'global %s'%s", variable->name,
                               variable->assignments && !is_library_location(variable->location)
                                   ? "; if it is a string, substr(text, start, length) gives a part of it"
                                   : ""),
                  "'%s' is used as an array, and only globals can be arrays", variable->name);
    if (key_count > MAX_KEYS)
        sema_fail(sema, location, NULL, "an array has at most %d keys", MAX_KEYS);
    bool declared_as_array =
        variable->declaration && (variable->declaration->capacity || variable->declaration->wraps);
    if (!key_count && (declared_as_array || variable->key_count))
        sema_fail(sema, location,
                  arena_printf(sema->arena,
                               "an array is no value: %s[key] is one element, foreach (key in %s) visits "
                               "them all, and delete %s empties it",
                               variable->name, variable->name, variable->name),
                  "'%s' is an array, and needs keys here", variable->name);
    if (variable->has_shape && key_count && !variable->key_count)
        sema_fail(sema, location, NULL, "'%s' is used as an array here, and as a single value elsewhere",
                  variable->name);
    if (variable->has_shape && variable->key_count != key_count)
        sema_fail(sema, location, "every use names all the keys, as in a[x, y] and foreach ([x, y] in a)",
                  "'%s' has %zu key%s here, and %u elsewhere", variable->name, key_count,
                  key_count == 1 ? "" : "s", variable->key_count);
    variable->has_shape = true;
    variable->key_count = (unsigned)key_count;
}

struct node *bind_name(struct binder *binder, struct node *name, long key_count) {
    if (name->kind != NODE_NAME)
        sema_fail(binder->sema, name->location, NULL,
                  key_count > 0 ? "expected the name of an array" : "expected a variable");
    struct variable *variable = find_variable(binder, name);
    if (key_count >= 0)
        set_shape(binder->sema, variable, (size_t)key_count, name->location);
    return variable_node(binder->sema->arena, variable, name->location);
}

void bind_keys(struct binder *binder, node_list *keys, bool allow_wildcards) {
    vector_each (key, keys)
        if (!allow_wildcards || (*key)->kind != NODE_WILDCARD)
            *key = bind_expression(binder, *key);
}

static struct node *bind_element(struct binder *binder, struct node *element) {
    element->left = bind_name(binder, element->left, (long)element->list.count);
    bind_keys(binder, &element->list, false);
    meaning_of(binder->sema->arena, element)->ctype = ctype_of(element->left);
    return element;
}

/* name[i] is an element of a script's array, unless the name holds a typed pointer. */
bool is_array_element(struct binder *binder, const struct node *node) {
    if (node->kind != NODE_INDEX || node->left->kind != NODE_NAME)
        return false;
    const struct variable *variable = find_variable(binder, node->left);
    return !variable->ctype || variable->key_count;
}

struct node *bind_lvalue(struct binder *binder, struct node *node) {
    if (node->kind == NODE_NAME)
        return bind_name(binder, node, 0);
    if (is_array_element(binder, node))
        return bind_element(binder, node);
    if (node->kind == NODE_TARGET_VARIABLE || node->kind == NODE_MEMBER || node->kind == NODE_INDEX) {
        bool is_variable = node->kind == NODE_TARGET_VARIABLE;
        struct cvalue value = bind_cvalue(binder, node);
        if (is_variable && value.expression && !value.type && value.expression->kind == NODE_NAME)
            return value.expression;
        sema_fail(binder->sema, node->location, NULL,
                  "tapster only observes: it cannot change the traced program's variables");
    }
    const char *hint = node->kind == NODE_CALL ? "a call cannot be assigned to; to compare, write =="
                       : node->kind == NODE_BINARY && node->op == OP_MULTIPLY
                           ? "variables are not declared; their types follow from their use"
                           : NULL;
    sema_fail(binder->sema, node->location, hint, "expected a variable or an element of an array");
}

/* A provider can turn an assignment to one of its $variables into a call of a library function. Returns that
 * call, or NULL. */
static struct node *assigning_call(struct binder *binder, const struct node *node) {
    if (node->left->kind != NODE_TARGET_VARIABLE || !node->right || !binder->handler)
        return NULL;
    const struct provider *provider = binder_site(binder)->provider;
    const char *name = provider->assigner ? provider->assigner(node->left->text, node->op) : NULL;
    return name ? library_call(binder->sema->arena, name, node->location, node->right) : NULL;
}

static struct node *bind_assignment(struct binder *binder, struct node *node) {
    struct sema *sema = binder->sema;
    struct node *call = assigning_call(binder, node);
    if (call)
        return bind_call(binder, call);
    /* Check the left side first. For bpftrace's `@n = count()`, the error about @n is the more helpful
     * one. */
    const struct node *assigned = node->left->kind == NODE_INDEX ? node->left->left : node->left;
    if (assigned->kind == NODE_AT)
        check_operator(sema, assigned);
    if (node->right)
        node->right = bind_expression(binder, node->right);
    node->left = bind_lvalue(binder, node->left);
    struct variable *variable = variable_of(node->left);
    variable->assignments++;
    if (node->op == OP_ACCUMULATE && !variable->declaration)
        sema_fail(sema, node->left->location,
                  arena_printf(sema->arena, "declare it with 'global %s'", variable->name),
                  "only globals can hold statistics");
    if (node->op == OP_NONE && node->right) {
        assign_ctype(sema, variable, ctype_of(node->right));
        meaning_of(sema->arena, node)->ctype = ctype_of(node->right);
    }
    return node;
}

static bool is_comparing(enum operator_kind op) {
    return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

struct node *fold_binary(struct arena *arena, enum operator_kind op, struct node *left, struct node *right) {
    bool divides_by_zero = (op == OP_DIVIDE || op == OP_REMAINDER) && right->number == 0;
    bool is_arithmetic = op != OP_CONCATENATE && op != OP_MATCH && op != OP_NOT_MATCH;
    struct node *node = node_binary(arena, op, left, right);
    if (left->kind == NODE_NUMBER && right->kind == NODE_NUMBER && is_arithmetic && !divides_by_zero)
        return node_number(arena, node->location, evaluate_operator(op, left->number, right->number));
    if (left->kind != NODE_STRING || right->kind != NODE_STRING)
        return node;
    if (is_comparing(op))
        return node_number(arena, node->location, evaluate_operator(op, strcmp(left->text, right->text), 0));
    return op == OP_CONCATENATE
               ? node_string(arena, node->location, arena_printf(arena, "%s%s", left->text, right->text))
               : node;
}

static struct node *bind_binary(struct binder *binder, struct node *node) {
    struct arena *arena = binder->sema->arena;
    struct node *left = bind_expression(binder, node->left);
    if (left->kind == NODE_NUMBER && node->op == (left->number ? OP_OR : OP_AND))
        return node_number(arena, node->location, left->number != 0);
    struct node *right = bind_expression(binder, node->right);
    if ((node->op == OP_MATCH || node->op == OP_NOT_MATCH) && right->kind != NODE_STRING)
        sema_fail(binder->sema, right->location, NULL, "a regular expression must be a string literal");
    struct node *folded = fold_binary(arena, node->op, left, right);
    folded->location = node->location;
    return folded;
}

static struct node *bind_unary(struct binder *binder, struct node *node) {
    node->left = bind_expression(binder, node->left);
    if (node->left->kind != NODE_NUMBER)
        return node;
    return node_number(binder->sema->arena, node->location,
                       evaluate_operator(node->op, node->left->number, 0));
}

static struct node *bind_conditional(struct binder *binder, struct node *node) {
    node->condition = bind_expression(binder, node->condition);
    if (node->condition->kind == NODE_NUMBER)
        return bind_expression(binder, node->condition->number ? node->then : node->otherwise);
    node->then = bind_expression(binder, node->then);
    node->otherwise = bind_expression(binder, node->otherwise);
    struct variable either = {0};
    assign_ctype(binder->sema, &either, ctype_of(node->then));
    assign_ctype(binder->sema, &either, ctype_of(node->otherwise));
    meaning_of(binder->sema->arena, node)->ctype = either.ctype;
    return node;
}

static struct node *bind_index(struct binder *binder, struct node *node) {
    if (is_array_element(binder, node))
        return bind_element(binder, node);
    if (!names_histogram(node->left))
        return bind_target_expression(binder, node);
    if (node->list.count != 1)
        sema_fail(binder->sema, node->location, NULL, "a histogram has one index: the number of a bucket");
    node->left = bind_histogram(binder, node->left);
    bind_keys(binder, &node->list, false);
    return node;
}

static struct node *bind_by_kind(struct binder *binder, struct node *node) {
    switch (node->kind) {
    case NODE_NAME:
        return bind_name(binder, node, 0);
    case NODE_INDEX:
        return bind_index(binder, node);
    case NODE_TARGET_VARIABLE:
    case NODE_MEMBER:
    case NODE_ADDRESS:
    case NODE_PRETTY:
        return bind_target_expression(binder, node);
    case NODE_WILDCARD:
        sema_fail(binder->sema, node->location, NULL,
                  "a * can stand for a key only with 'in', 'delete' and 'foreach'");
    case NODE_UNARY:
        return bind_unary(binder, node);
    case NODE_BINARY:
        return bind_binary(binder, node);
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        return bind_assignment(binder, node);
    case NODE_CONDITIONAL:
        return bind_conditional(binder, node);
    case NODE_IN:
        node->left = bind_name(binder, node->left, (long)node->list.count);
        bind_keys(binder, &node->list, true);
        return node;
    case NODE_CALL:
        return bind_call(binder, node);
    case NODE_AT:
        return bind_operator(binder, node);
    case NODE_EMBEDDED:
        return bind_embedded_expression(binder, node);
    default:
        return node;
    }
}

void enter_nesting(struct sema *sema, struct location location) {
    if (++sema->binding_depth > MAX_BINDING_DEPTH)
        sema_fail(sema, location, NULL, "expressions, statements and calls nest more than %d deep",
                  MAX_BINDING_DEPTH);
}

struct node *bind_expression(struct binder *binder, struct node *node) {
    enter_nesting(binder->sema, node->location);
    node = bind_by_kind(binder, node);
    binder->sema->binding_depth--;
    return node;
}
