/* Infers types. Each use of a variable states or learns its type, until a round changes nothing. */
#include "compiler/abi/format.h"
#include "compiler/base/spelling.h"
#include "compiler/sema/remedies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct inference {
    struct sema *sema;
    struct function *function;
    bool changed;
    bool is_last_round; /* what is still unknown becomes a long */
    struct remedy_at {
        struct location location;
        const char *advice; /* in case the type is wrong there */
    } remedy;
};

static enum value_type infer(struct inference *inference, struct node *node, enum value_type wanted);

static const char *a_type(enum value_type type) {
    return type == TYPE_STRING ? "a string" : type == TYPE_LONG ? "a long" : "a statistic";
}

static const char *remedy_at(const struct inference *inference, struct location location) {
    const struct location *own = &inference->remedy.location;
    return own->source == location.source && own->offset == location.offset && own->length == location.length
               ? inference->remedy.advice
               : NULL;
}

static void infer_advising(struct inference *inference, struct node *node, enum value_type wanted,
                           const char *advice) {
    struct remedy_at outer = inference->remedy;
    inference->remedy = (struct remedy_at){node->location, advice};
    infer(inference, node, wanted);
    inference->remedy = outer;
}

static enum value_type unify(struct inference *inference, struct variable *variable, const char *what,
                             enum value_type wanted, struct location location) {
    struct diagnostics *diagnostics = inference->sema->diagnostics;
    if (wanted == TYPE_UNKNOWN || wanted == variable->type)
        return variable->type;
    if (variable->type == TYPE_UNKNOWN) {
        inference->changed = true;
        variable->typed_at = location;
        return variable->type = wanted;
    }
    const char *advice = remedy_at(inference, location);
    if (strncmp(variable->name, "__", 2) == 0 &&
        !is_library_location(location)) /* a name that the script never wrote */
        sema_fail(inference->sema, location, advice, "this is %s, but %s is needed here",
                  a_type(variable->type), a_type(wanted));
    /* The user's own line is the one to show first. */
    bool swap = is_library_location(location) && !is_library_location(variable->typed_at);
    report_error(diagnostics, swap ? variable->typed_at : location, "%s'%s' is %s, but %s is needed here",
                 what, variable->name, a_type(swap ? wanted : variable->type),
                 a_type(swap ? variable->type : wanted));
    if (variable->type == TYPE_STATISTIC)
        report_note(diagnostics, (struct location){0},
                    "read a statistic with @count, @sum, @min, @max, @avg or @hist_log");
    else if (swap || !is_library_location(variable->typed_at))
        report_note(diagnostics, swap ? location : variable->typed_at, "it became %s here",
                    a_type(swap ? wanted : variable->type));
    if (advice && variable->type != TYPE_STATISTIC)
        report_note(diagnostics, (struct location){0}, "%s", advice);
    stop_compiling(diagnostics);
}

static enum value_type has_type(struct inference *inference, const struct node *node, enum value_type type,
                                enum value_type wanted) {
    if (wanted != TYPE_UNKNOWN && wanted != type)
        sema_fail(inference->sema, node->location, remedy_at(inference, node->location),
                  "this is %s, but %s is needed here", a_type(type), a_type(wanted));
    return type;
}

/* A long or a string, as most places need. */
static enum value_type infer_value(struct inference *inference, struct node *node, enum value_type wanted) {
    if (infer(inference, node, wanted) == TYPE_STATISTIC)
        infer(inference, node, TYPE_LONG);
    return node->type;
}

/* Each is visited once in a round, or nested operators would take exponential time. */
static enum value_type infer_alike(struct inference *inference, struct node *first, struct node *second,
                                   enum value_type wanted) {
    enum value_type known = first->type;
    if (wanted == TYPE_UNKNOWN && known == TYPE_UNKNOWN)
        wanted = second->type;
    enum value_type type = infer_value(inference, second, infer_value(inference, first, wanted));
    inference->changed |= type != first->type;
    return type;
}

/* A value that goes into a key or a parameter. */
static void infer_passed(struct inference *inference, struct node *value, struct variable *receiver,
                         const char *what) {
    if (value->kind != NODE_WILDCARD)
        unify(inference, receiver, what, infer_value(inference, value, receiver->type), value->location);
}

static void infer_keys(struct inference *inference, struct variable *array, const node_list *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        array->keys[i].name = array->name;
        infer_passed(inference, keys->items[i], &array->keys[i], "a key of ");
    }
}

/* For what suits every type. It keeps the one that it was given, or the rounds would never settle. */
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
        for (size_t i = 0; i < call->list.count; i++)
            infer_passed(inference, arguments[i], meaning->function->locals.items[i], "parameter ");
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
    if (node->kind == NODE_ASSIGN && op == OP_NONE)
        return infer_alike(inference, node->left, node->right, wanted);
    if (op >= OP_EQUAL && op <= OP_GREATER_EQUAL) {
        infer_alike(inference, node->left, node->right, TYPE_UNKNOWN);
        return has_type(inference, node, TYPE_LONG, wanted);
    }
    enum value_type operands =
        op == OP_CONCATENATE || op == OP_MATCH || op == OP_NOT_MATCH ? TYPE_STRING : TYPE_LONG;
    infer_advising(inference, node->left, op == OP_ACCUMULATE ? TYPE_STATISTIC : operands,
                   node->right ? remedy_for_operand(node, node->left) : NULL);
    if (node->right)
        infer_advising(inference, node->right, operands, remedy_for_operand(node, node->right));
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
                  "foreach cannot bind a statistic; use @count(%s[...]) and its kin", array->name);
    else
        infer_passed(inference, loop->bound_value, array, "an element of ");
}

static void infer_statement(struct node **place, void *data) {
    struct inference *inference = data;
    struct node *node = *place;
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
            infer(inference, node->condition, TYPE_LONG);
        node_each_child(node, infer_statement, data);
    } else {
        infer(inference, node, TYPE_UNKNOWN);
    }
}

static void infer_until_settled(struct inference *inference) {
    struct model *model = inference->sema->model;
    do {
        inference->changed = false;
        vector_each (function, &model->functions) {
            inference->function = *function;
            inference->sema->called_from = (struct location){0};
            infer_statement(&(*function)->body, inference);
        }
        vector_each (handler, &model->handlers)
            if ((*handler)->frame_key)
                infer(inference, (*handler)->frame_key, TYPE_LONG);
    } while (inference->changed);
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
        const char *remedy = remedy_for_variable(sema, local);
        if (local->type == TYPE_UNKNOWN && hint)
            sema_fail(sema, local->location, remedy ? remedy : hint, "%s", message);
        sema_warn(sema, local->location, remedy ? remedy : hint, message);
    }
}

static void default_to_long(struct variable *variable) {
    if (variable->type == TYPE_UNKNOWN)
        variable->type = TYPE_LONG;
}

/* -G gives text, whatever the global's type turns out to be. */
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
