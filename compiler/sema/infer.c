/* Infers types. Each use of a variable either gives the variable a type or takes its type, until nothing
 * changes. A function is visited again only if one of its variables has gained a type since the last visit,
 * so a long chain of calls takes linear time. */
#include "compiler/abi/format.h"
#include "compiler/base/spelling.h"
#include "compiler/sema/remedies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct inference {
    struct sema *sema;
    struct function *function;
    VECTOR(struct function *) queue;
    bool is_last_round; /* in which all unknown types become long */
    /* The advice to give if there is a type error at `location`. */
    struct remedy_at {
        struct location location;
        const char *advice;
        const struct node *parent; /* or else: the call or operator to derive advice from */
    } remedy;
};

static enum value_type infer(struct inference *inference, struct node *node, enum value_type wanted);

static const char *a_type(enum value_type type) {
    return type == TYPE_STRING ? "a string" : type == TYPE_LONG ? "a long" : "a statistic";
}

static bool is_at(struct location a, struct location b) {
    return a.source == b.source && a.offset == b.offset && a.length == b.length;
}

static const char *remedy_at(const struct inference *inference, struct location location) {
    const struct remedy_at *remedy = &inference->remedy;
    const struct node *parent = remedy->parent;
    if (!parent)
        return is_at(remedy->location, location) ? remedy->advice : NULL;
    if (parent->kind == NODE_CALL)
        return is_at(remedy->location, location) ? remedy_for_argument(inference->sema->arena, parent) : NULL;
    if (is_at(parent->left->location, location))
        return remedy_for_operand(parent, parent->left);
    return parent->right && is_at(parent->right->location, location)
               ? remedy_for_operand(parent, parent->right)
               : NULL;
}

static void infer_advising(struct inference *inference, struct node *node, enum value_type wanted,
                           const char *advice) {
    struct remedy_at outer = inference->remedy;
    inference->remedy = (struct remedy_at){node->location, advice, NULL};
    infer(inference, node, wanted);
    inference->remedy = outer;
}

static void enqueue(struct inference *inference, struct function *function) {
    if (!function->is_queued)
        vector_push(inference->sema->arena, &inference->queue, function);
    function->is_queued = true;
}

static bool is_internal(const struct variable *variable) {
    return strncmp(variable->name, "__", 2) == 0;
}

/* Reports that the text at `location` needs the type `wanted`, but the variable has another type. */
_Noreturn static void fail_conflict(struct inference *inference, const struct variable *variable,
                                    const char *what, enum value_type wanted, struct location location) {
    struct sema *sema = inference->sema;
    const struct location nowhere = {0};
    struct location other = variable->typed_at;
    enum value_type type = variable->type;
    if (is_library_location(location) && !is_library_location(other)) { /* the user's own line comes first */
        other = location;
        location = variable->typed_at;
        type = wanted;
        wanted = variable->type;
    }
    const char *advice = remedy_at(inference, location);
    if (type == TYPE_STATISTIC)
        advice = "read a statistic with @count, @sum, @min, @max, @avg or @hist_log";
    else if (wanted == TYPE_STATISTIC)
        advice = "a statistic gets its values only from <<<, as in total <<< size";
    if (is_internal(variable))
        sema_fail(sema, location, advice, "this is %s, but %s is needed here", a_type(type), a_type(wanted));
    const char *message = arena_printf(sema->arena, "%s'%s' is %s, but %s is needed here", what,
                                       variable->name, a_type(type), a_type(wanted));
    if (is_library_location(location))
        sema_fail(sema, location, advice, "%s", message);

    report_error(sema->diagnostics, location, "%s", message);
    if (!is_built_in(other) && type != TYPE_STATISTIC)
        report_note(sema->diagnostics, other, "it became %s here", a_type(type));
    else if (is_built_in(other) && !*what && !variable->declaration && inference->function->site)
        report_note(sema->diagnostics, nowhere, "the probe point sets '%s' to %s", variable->name,
                    a_type(type));
    if (advice)
        report_note(sema->diagnostics, nowhere, "%s", advice);
    stop_compiling(sema->diagnostics);
}

static enum value_type unify(struct inference *inference, struct variable *variable, const char *what,
                             enum value_type wanted, struct location location) {
    bool stays_unknown = wanted == TYPE_UNKNOWN && variable->type == TYPE_UNKNOWN;
    if (stays_unknown && !(variable->waiting.count && vector_last(&variable->waiting) == inference->function))
        vector_push(inference->sema->arena, &variable->waiting, inference->function);
    if (wanted == TYPE_UNKNOWN || wanted == variable->type)
        return variable->type;
    if (variable->type != TYPE_UNKNOWN)
        fail_conflict(inference, variable, what, wanted, location);
    enqueue(inference, inference->function);
    vector_each (function, &variable->waiting)
        enqueue(inference, *function);
    variable->typed_at = location;
    return variable->type = wanted;
}

static enum value_type has_type(struct inference *inference, const struct node *node, enum value_type type,
                                enum value_type wanted) {
    if (wanted != TYPE_UNKNOWN && wanted != type)
        sema_fail(inference->sema, node->location, remedy_at(inference, node->location),
                  "this is %s, but %s is needed here", a_type(type), a_type(wanted));
    return type;
}

/* Infers an expression that must be a long or a string, and not a statistic. */
static enum value_type infer_value(struct inference *inference, struct node *node, enum value_type wanted) {
    if (infer(inference, node, wanted) == TYPE_STATISTIC)
        infer(inference, node, TYPE_LONG);
    return node->type;
}

/* Infers two expressions that must have the same type. Each is visited only once in a round, or nested
 * operators would take exponential time. */
static enum value_type infer_alike(struct inference *inference, struct node *first, struct node *second,
                                   enum value_type wanted) {
    enum value_type known = first->type;
    if (wanted == TYPE_UNKNOWN && known == TYPE_UNKNOWN)
        wanted = second->type;
    enum value_type type = infer_value(inference, second, infer_value(inference, first, wanted));
    if (type != first->type)
        enqueue(inference, inference->function);
    /* Give the variable its type now, at the assignment. An error then points at a later misuse, and not at
     * the assignment. */
    if (first->kind == NODE_NAME && first->type == TYPE_UNKNOWN)
        infer(inference, first, type);
    return type;
}

/* Infers a value that is passed to `receiver`, such as a key or a parameter. */
static void infer_passed(struct inference *inference, struct node *value, struct variable *receiver,
                         const char *what) {
    if (value->kind != NODE_WILDCARD)
        unify(inference, receiver, what, infer_value(inference, value, receiver->type), value->location);
}

static void infer_keys(struct inference *inference, struct variable *array, const node_list *keys) {
    struct remedy_at outer = inference->remedy;
    for (size_t i = 0; i < keys->count; i++) {
        array->keys[i].name = array->name;
        inference->remedy = (struct remedy_at){
            keys->items[i]->location,
            "a key has one type in all uses of its array; sprint() turns a number into a string", NULL};
        infer_passed(inference, keys->items[i], &array->keys[i], "a key of ");
    }
    inference->remedy = outer;
}

/* Returns the type of an expression that can have any type. The expression keeps the type that it was last
 * given, or the rounds would never end. */
static enum value_type any_type(const struct node *node, enum value_type wanted) {
    return wanted == TYPE_UNKNOWN ? node->type : wanted;
}

static enum value_type type_of_letter(char letter) {
    return letter == '*' ? TYPE_UNKNOWN : strchr("sSn", letter) ? TYPE_STRING : TYPE_LONG;
}

static void infer_printed(struct inference *inference, struct node *call) {
    struct node **argument = printed_values(call);
    vector_each (piece, &call->meaning->format) {
        for (int stars = piece->width_from_argument + piece->precision_from_argument; stars > 0; stars--)
            infer(inference, *argument++, TYPE_LONG);
        if (!piece->conversion)
            continue;
        struct node *value = *argument++;
        if (piece->conversion == CONVERSION_BY_TYPE)
            infer_value(inference, value, TYPE_UNKNOWN);
        else if (CONVERSION_LETTER(piece->conversion) == 's')
            infer_advising(inference, value, TYPE_STRING,
                           "%d prints a number; user_string() or kernel_string() reads the text at a char *");
        else
            infer_advising(inference, value, TYPE_LONG, "%s prints a string");
    }
}

static enum value_type infer_call(struct inference *inference, struct node *call, enum value_type wanted) {
    struct meaning *meaning = call->meaning;
    struct node **arguments = call->list.items;
    if (meaning->function) {
        struct remedy_at outer = inference->remedy;
        for (size_t i = 0; i < call->list.count; i++) {
            inference->remedy = (struct remedy_at){arguments[i]->location, NULL, call};
            infer_passed(inference, arguments[i], meaning->function->locals.items[i], "parameter ");
        }
        inference->remedy = outer;
        return unify(inference, &meaning->function->result, "the result of ", wanted, call->location);
    }
    if (meaning->builtin >= BUILTIN_COUNT) {
        infer(inference, arguments[0], TYPE_STATISTIC);
        return has_type(inference, call, meaning->builtin == BUILTIN_HISTOGRAM ? TYPE_STRING : TYPE_LONG,
                        wanted);
    }
    if (meaning->builtin == BUILTIN_PRINT || meaning->builtin == BUILTIN_SPRINT) {
        infer_printed(inference, call);
        return has_type(inference, call, meaning->builtin == BUILTIN_SPRINT ? TYPE_STRING : TYPE_LONG,
                        wanted);
    }
    if (meaning->builtin == BUILTIN_OR_ELSE)
        return infer_alike(inference, arguments[0], arguments[1], wanted);
    for (size_t i = 0; i < call->list.count; i++)
        infer(inference, arguments[i], type_of_letter(meaning->signature[i + 2]));
    enum value_type result = type_of_letter(meaning->signature[0]);
    return result == TYPE_UNKNOWN ? any_type(call, wanted) : has_type(inference, call, result, wanted);
}

static enum value_type infer_operator(struct inference *inference, struct node *node,
                                      enum value_type wanted) {
    enum operator_kind op = node->op;
    struct remedy_at outer = inference->remedy;
    if (node->kind == NODE_ASSIGN && op == OP_NONE) {
        if (is_literal(node->right) &&
            node->left->kind == NODE_NAME) /* so that an error names the variable */
            infer(inference, node->left, node->right->kind == NODE_STRING ? TYPE_STRING : TYPE_LONG);
        return infer_alike(inference, node->left, node->right, wanted);
    }
    inference->remedy = (struct remedy_at){.parent = node};
    if (op >= OP_EQUAL && op <= OP_GREATER_EQUAL) {
        infer_alike(inference, node->left, node->right, TYPE_UNKNOWN);
    } else {
        enum value_type operands =
            op == OP_CONCATENATE || op == OP_MATCH || op == OP_NOT_MATCH ? TYPE_STRING : TYPE_LONG;
        infer(inference, node->left, op == OP_ACCUMULATE ? TYPE_STATISTIC : operands);
        if (node->right)
            infer(inference, node->right, operands);
    }
    inference->remedy = outer;
    return has_type(inference, node, op == OP_CONCATENATE ? TYPE_STRING : TYPE_LONG, wanted);
}

static enum value_type infer_expression(struct inference *inference, struct node *node,
                                        enum value_type wanted) {
    switch (node->kind) {
    case NODE_NUMBER:
        return has_type(inference, node, TYPE_LONG, wanted);
    case NODE_STRING:
        return has_type(inference, node, TYPE_STRING, wanted);
    case NODE_NAME:
        return unify(inference, variable_of(node), "", wanted, node->location);
    case NODE_INDEX:
        if (is_histogram(node->left)) {
            infer(inference, node->left, TYPE_UNKNOWN);
            infer(inference, node->list.items[0], TYPE_LONG);
            return has_type(inference, node, TYPE_LONG, wanted);
        }
        infer_keys(inference, variable_of(node), &node->list);
        return unify(inference, variable_of(node), "an element of ", wanted, node->location);
    case NODE_IN:
        infer_keys(inference, variable_of(node->left), &node->list);
        return has_type(inference, node, TYPE_LONG, wanted);
    case NODE_CONDITIONAL:
        infer(inference, node->condition, TYPE_LONG);
        return infer_alike(inference, node->then, node->otherwise, wanted);
    case NODE_CALL:
        return infer_call(inference, node, wanted);
    case NODE_EMBEDDED:
        return any_type(node, wanted);
    default:
        return infer_operator(inference, node, wanted);
    }
}

static enum value_type infer(struct inference *inference, struct node *node, enum value_type wanted) {
    node->type = infer_expression(inference, node, wanted);
    if (node->type == TYPE_UNKNOWN && inference->is_last_round)
        node->type = TYPE_LONG;
    return node->type;
}

static void infer_foreach(struct inference *inference, struct node *loop) {
    struct variable *array = variable_of(loop->collection);
    infer(inference, loop->collection, loop->text ? TYPE_STATISTIC : TYPE_UNKNOWN);
    if (loop->limit)
        infer(inference, loop->limit, TYPE_LONG);
    if (array)
        infer_keys(inference, array, &loop->list);
    else
        infer(inference, loop->list.items[0], TYPE_LONG);
    if (!loop->bound_value)
        return;
    if (!array)
        infer(inference, loop->bound_value, TYPE_LONG);
    else if (array->type == TYPE_STATISTIC)
        sema_fail(inference->sema, loop->bound_value->location, NULL,
                  "foreach cannot bind a statistic; use an extractor such as @count(%s[...])", array->name);
    else
        infer_passed(inference, loop->bound_value, array, "an element of ");
}

static void infer_statement(struct node **link, void *data) {
    struct inference *inference = data;
    struct node *node = *link;
    if (node->kind == NODE_EXPRESSION || node->kind == NODE_DELETE) {
        infer(inference, node->left, TYPE_UNKNOWN);
    } else if (node->kind == NODE_RETURN) {
        if (node->left)
            infer_passed(inference, node->left, &inference->function->result, "the result of ");
    } else if (node->kind == NODE_FOREACH) {
        infer_foreach(inference, node);
        infer_statement(&node->body, data);
    } else if (node->kind >= NODE_BLOCK) {
        if (node->kind == NODE_TRY && node->message)
            infer(inference, node->message, TYPE_STRING);
        if ((node->kind == NODE_IF || node->kind == NODE_FOR) && node->condition)
            infer_advising(inference, node->condition, TYPE_LONG, STRING_AS_CONDITION);
        node_each_child(node, infer_statement, data);
    } else {
        infer(inference, node, TYPE_UNKNOWN);
    }
}

static void infer_until_settled(struct inference *inference) {
    struct model *model = inference->sema->model;
    vector_each (function, &model->functions)
        enqueue(inference, *function);
    vector_each (handler, &model->handlers) {
        inference->function = (*handler)->function;
        if ((*handler)->frame_key)
            infer(inference, (*handler)->frame_key, TYPE_LONG);
    }
    for (size_t i = 0; i < inference->queue.count; i++) {
        struct function *function = inference->function = inference->queue.items[i];
        function->is_queued = false;
        inference->sema->called_from = function->used_at;
        infer_statement(&function->body, inference);
    }
    inference->queue.count = 0;
}

static const char *suggest_variable(struct sema *sema, const struct function *function, const char *name) {
    struct near_matches near = {.wanted = name};
    vector_each (local, &function->locals)
        if ((*local)->assignments || (*local)->index < function->parameter_count)
            near_matches_offer(&near, (*local)->name);
    vector_each (candidate, &function->offered_names)
        near_matches_offer(&near, *candidate);
    vector_each (global, &sema->script->globals)
        near_matches_offer(&near, (*global)->name);
    return near_matches_hint(sema->arena, &near);
}

static void check_unassigned(struct sema *sema, const struct function *function) {
    for (size_t i = function->parameter_count; i < function->locals.count; i++) {
        const struct variable *local = function->locals.items[i];
        if (local->assignments || is_library_location(local->location) || local->assigned_twin)
            continue;
        const char *message = arena_printf(sema->arena, "variable '%s' is never assigned", local->name);
        const char *hint = suggest_variable(sema, function, local->name);
        const char *remedy = remedy_for_variable(sema, function, local);
        if (local->type == TYPE_UNKNOWN && hint)
            sema_fail(sema, local->location, remedy ? remedy : hint, "%s", message);
        if (!hint && function->site && function->site->provider->script_variable_names)
            hint = "-L with the probe point lists the variables that it sets";
        sema_warn(sema, local->location, remedy ? remedy : hint, message);
    }
}

static void default_to_long(struct variable *variable) {
    if (variable->type == TYPE_UNKNOWN)
        variable->type = TYPE_LONG;
}

/* -G gives every value as text. This converts the text once the global's type is known. */
static void convert_initial_value(struct sema *sema, struct variable *global) {
    const char *text = global->initial->text;
    char *end = NULL;
    errno = 0;
    int64_t number = text[0] == '-' ? strtoll(text, &end, 0) : (int64_t)strtoull(text, &end, 0);
    bool is_number = *text && !*end && !errno;
    if (global->key_count || global->type == TYPE_STATISTIC)
        sema_fail(sema, global->location, NULL, "-G cannot set '%s', which is an array or a statistic",
                  global->name);
    if (global->type == TYPE_UNKNOWN)
        global->type = is_number ? TYPE_LONG : TYPE_STRING;
    if (global->type == TYPE_LONG && !is_number)
        sema_fail(sema, global->location, NULL, "-G gives '%s' the value '%s', but it is a long",
                  global->name, text);
    if (global->type == TYPE_LONG)
        global->initial = node_number(sema->arena, global->location, number);
}

void infer_types(struct sema *sema) {
    struct inference inference = {.sema = sema};
    infer_until_settled(&inference);
    vector_each (global, &sema->model->globals)
        if ((*global)->initial != (*global)->declaration->initial && (*global)->initial->kind == NODE_STRING)
            convert_initial_value(sema, *global);
    vector_each (function, &sema->model->functions)
        vector_each (local, &(*function)->locals)
            if ((*local)->type == TYPE_UNKNOWN && (*local)->assigned_twin)
                (*local)->type = (*local)->assigned_twin->type;
    infer_until_settled(&inference);

    vector_each (function, &sema->model->functions) {
        check_unassigned(sema, *function);
        default_to_long(&(*function)->result);
        vector_each (local, &(*function)->locals)
            default_to_long(*local);
    }
    vector_each (global, &sema->model->globals) {
        default_to_long(*global);
        for (unsigned i = 0; i < (*global)->key_count; i++)
            default_to_long(&(*global)->keys[i]);
    }
    inference.is_last_round = true;
    infer_until_settled(&inference);
}
