/* Finds a handler's common keys by value numbering.
 *
 * The analysis follows the handler in the order in which it runs, through the functions that it calls. It
 * gives each expression a struct value, such that two expressions with the same struct value are equal during
 * a hit.
 *
 * An expression that it cannot analyze gets a value of its own. That is safe, because the arrays then go
 * under a shared lock. */
#include "compiler/plan/keys.h"

#include <string.h>
#include <sys/param.h>

enum {
    MOST_VISITS = 200000, /* of nodes, for one handler */
    MOST_EARLY_USES = 256,
};

/* Whether an expression gives the same result when one hit evaluates it twice. */
enum constancy {
    UNJUDGED,
    CONSTANT,
    REREADS, /* it reads memory, so it is the same unless another CPU has just written there */
    VARIES,
};

struct value {
    enum constancy constancy; /* VARIES only if the value is one of several in a loop */
    bool is_literal;
    const struct node *closed; /* an expression for the value that needs no local, or NULL */
};

/* The value of an expression, and whether the expression is "closed", which means that it needs no local. */
struct result {
    struct value *value;
    bool is_closed;
};

struct element_use {
    const struct variable *array;
    struct value *keys[MAX_KEYS];
};

struct survey {
    struct arena *arena;
    const struct plan *plan;
    const struct lock_group *group;
    struct dictionary values, per_hit;
    struct dictionary constancies; /* of functions */
    struct value *thread;

    struct value **locals, **handler_locals;
    size_t handler_local_count;
    const struct node **names;        /* a NODE_NAME for each of the handler's own locals */
    VECTOR(struct value **) assigned; /* the variables that were assigned, in order */
    unsigned loops;
    size_t visits;
    bool has_failed;

    VECTOR(struct element_use) uses;
    bool has_lock; /* on every path to the current node */
    /* An "early use" is a use of deltas or of a gated global that may come before the first use of a sharded
     * array. The handler must hold its lock by then. Each item has the values of the handler's locals at one
     * early use. */
    VECTOR(struct value **) early_uses;
    bool needs_early_key;
};

static struct result evaluate_node(struct survey *survey, const struct node *node);

static struct result unknown(struct survey *survey) {
    struct value *value = arena_new(survey->arena, struct value);
    value->constancy = survey->loops ? VARIES : CONSTANT;
    return (struct result){value, false};
}

static struct value **cell_of_variable(struct survey *survey, const struct variable *variable) {
    if (!variable->declaration)
        return &survey->locals[variable->index];
    if (survey->plan->storage[variable->index].class != STORAGE_PER_HIT)
        return NULL;
    const char *key = arena_printf(survey->arena, "%u", variable->index);
    struct value **cell = dictionary_get(&survey->per_hit, key);
    if (!cell)
        dictionary_put(survey->arena, &survey->per_hit, key, cell = arena_new(survey->arena, struct value *));
    return cell;
}

static void assign(struct survey *survey, const struct variable *variable, struct value *value) {
    struct value **cell = cell_of_variable(survey, variable);
    if (cell) {
        *cell = value;
        vector_push(survey->arena, &survey->assigned, cell);
    }
}

/* Notes the use of a global outside the group. Deltas and gated globals are also used only with the lock
 * held. A gated global needs the lock even if the handler uses no array afterwards. */
static void note_other_global(struct survey *survey, const struct variable *global) {
    enum storage_class class = survey->plan->storage[global->index].class;
    if (survey->has_lock || (class != STORAGE_DELTAS && class != STORAGE_GATED))
        return;
    survey->needs_early_key |= survey->loops || class == STORAGE_GATED;
    survey->has_failed |= survey->early_uses.count == MOST_EARLY_USES;
    vector_push(survey->arena, &survey->early_uses,
                arena_copy(survey->arena, survey->handler_locals,
                           (survey->handler_local_count + 1) * sizeof(struct value *)));
}

/* `keys` is NULL for a scalar or a whole array. */
static void note_use(struct survey *survey, const struct variable *global, const struct element_use *keys) {
    if (!global->declaration)
        return;
    if (survey->plan->storage[global->index].group != survey->group) {
        note_other_global(survey, global);
    } else if (!keys) {
        survey->has_failed = true;
    } else {
        survey->needs_early_key |= survey->early_uses.count > 0;
        survey->has_lock = true;
        vector_push(survey->arena, &survey->uses, *keys);
    }
}

/* Evaluates the keys. Returns NULL if they do not name a single element, as with a wildcard or a whole
 * array. */
static const struct element_use *evaluate_keys(struct survey *survey, const struct variable *array,
                                               const node_list *keys) {
    struct element_use *use = arena_new(survey->arena, struct element_use);
    bool is_whole = !keys->count;
    use->array = array;
    for (size_t i = 0; i < keys->count; i++) {
        is_whole |= keys->items[i]->kind == NODE_WILDCARD;
        use->keys[i] = evaluate_node(survey, keys->items[i]).value;
    }
    return is_whole ? NULL : use;
}

static void forget_assignments(struct survey *survey, size_t from) {
    survey->visits += survey->assigned.count - from;
    for (size_t i = from; i < survey->assigned.count; i++)
        *survey->assigned.items[i] = unknown(survey).value;
}

/* Evaluates code that may not run, or may not run to its end. The variables that it assigns are unknown
 * afterwards. */
static struct result evaluate_branch(struct survey *survey, const struct node *node) {
    size_t assigned = survey->assigned.count;
    bool had_lock = survey->has_lock;
    struct result result = evaluate_node(survey, node);
    forget_assignments(survey, assigned);
    survey->has_lock = had_lock;
    return result;
}

static void evaluate_turn(struct survey *survey, const struct node *loop) {
    if (loop->kind == NODE_FOREACH) {
        vector_each (key, &loop->list) {
            note_use(survey, variable_of(*key), NULL);
            assign(survey, variable_of(*key), unknown(survey).value);
        }
        if (loop->bound_value) {
            note_use(survey, variable_of(loop->bound_value), NULL);
            assign(survey, variable_of(loop->bound_value), unknown(survey).value);
        }
    } else {
        evaluate_branch(survey, loop->condition);
    }
    evaluate_branch(survey, loop->body);
    evaluate_branch(survey, loop->kind == NODE_FOR ? loop->step : NULL);
}

/* Evaluates the loop's body twice, so that the second pass sees the variables that the body assigns as
 * unknown. */
static void evaluate_loop(struct survey *survey, const struct node *loop) {
    evaluate_node(survey, loop->kind == NODE_FOR ? loop->start : loop->limit);
    evaluate_node(survey, loop->kind == NODE_FOR ? NULL : loop->collection);
    size_t assigned = survey->assigned.count;
    survey->loops++;
    evaluate_turn(survey, loop);
    evaluate_turn(survey, loop);
    survey->loops--;
    forget_assignments(survey, assigned);
}

static enum constancy judge_function(struct survey *survey, const struct function *function);

static enum constancy judge_routine(enum routine_id id) {
    unsigned flags = routines[id].flags;
    bool is_a_clock = id == ROUTINE_monotonic_ns || id == ROUTINE_boot_ns || id == ROUTINE_tai_ns ||
                      id == ROUTINE_current_jiffies || id == ROUTINE_random_u32;
    if (!(flags & ROUTINE_PURE) || is_a_clock || NEEDS_OF_ROUTINE(flags) || id == ROUTINE_regex_group ||
        id == ROUTINE_regex_group_count)
        return VARIES;
    return (flags & ROUTINE_KERNEL_ONLY) && !(flags & ROUTINE_STABLE) ? REREADS : CONSTANT;
}

/* Returns the constancy of the call itself, given the same arguments. */
static enum constancy judge_call(struct survey *survey, const struct meaning *meaning) {
    if (meaning->function)
        return judge_function(survey, meaning->function);
    if (meaning->builtin == BUILTIN_ROUTINE)
        return judge_routine(meaning->routine);
    if (meaning->builtin == BUILTIN_PID_SET_HAS)
        return REREADS;
    return meaning->builtin == BUILTIN_PRINT || meaning->builtin == BUILTIN_LEAVE ||
                   meaning->builtin == BUILTIN_SPRINT || meaning->builtin >= BUILTIN_COUNT
               ? VARIES
               : CONSTANT;
}

struct judging {
    struct survey *survey;
    enum constancy constancy;
};

static void judge_node(struct node **link, void *data) {
    struct judging *judging = data;
    enum constancy own = (*link)->kind == NODE_CALL   ? judge_call(judging->survey, (*link)->meaning)
                         : (*link)->kind == NODE_NEXT ? VARIES
                                                      : CONSTANT;
    judging->constancy = MAX(judging->constancy, own);
    node_each_child(*link, judge_node, data);
}

static bool uses_changing_globals(const struct survey *survey, const struct function *function) {
    vector_each (use, &function->effects.globals)
        if (!survey->plan->storage[use->global->index].is_constant)
            return true;
    return false;
}

static enum constancy judge_function(struct survey *survey, const struct function *function) {
    if (function->is_recursive || uses_changing_globals(survey, function))
        return VARIES;
    const char *key = arena_printf(survey->arena, "%u", function->index);
    struct judging *judging = dictionary_get(&survey->constancies, key);
    if (!judging) {
        judging = arena_copy(survey->arena, &(struct judging){survey, CONSTANT}, sizeof *judging);
        struct node *body = function->body;
        judge_node(&body, judging);
        dictionary_put(survey->arena, &survey->constancies, key, judging);
    }
    return judging->constancy;
}

/* A numeric attribute of the site counts as a literal, because it is the same at all hits of that site. */
static bool is_same_at_every_hit(const struct node *node) {
    return is_literal(node) || (node->kind == NODE_CALL && node->meaning->builtin == BUILTIN_SITE_NUMBER);
}

/* Returns the value of the operation `name` on these operands, which is the same struct value each time. If
 * the operation rereads memory, that holds only for a long: the handler can keep the first long that it read,
 * but not the first string. */
static struct result combine(struct survey *survey, const struct node *node, const char *name,
                             enum constancy constancy, const struct result *operands, size_t count) {
    bool is_closed = true;
    for (size_t i = 0; i < count; i++) {
        name = arena_printf(survey->arena, "%s %p", name, (void *)operands[i].value);
        constancy = MAX(constancy, operands[i].value->constancy);
        is_closed &= operands[i].is_closed;
    }
    if (constancy == VARIES || (constancy == REREADS && node->type == TYPE_STRING))
        return unknown(survey);
    struct value *value = dictionary_get(&survey->values, name);
    if (!value) {
        value = arena_new(survey->arena, struct value);
        *value = (struct value){.constancy = constancy, .is_literal = is_same_at_every_hit(node)};
        dictionary_put(survey->arena, &survey->values, name, value);
    }
    if (is_closed && !value->closed)
        value->closed = node;
    return (struct result){value, is_closed};
}

static const struct node *returned_expression(const struct function *function) {
    const struct node *body = function->body;
    bool only_returns =
        body->kind == NODE_BLOCK && body->list.count == 1 && body->list.items[0]->kind == NODE_RETURN;
    return only_returns ? body->list.items[0]->left : NULL;
}

static struct result enter_function(struct survey *survey, const struct function *function,
                                    const struct result *arguments) {
    struct value **outer = survey->locals;
    survey->locals = arena_array(survey->arena, struct value *, function->locals.count + 1);
    for (size_t i = 0; i < function->parameter_count; i++)
        survey->locals[i] = arguments[i].value;
    const struct node *returned = returned_expression(function);
    struct result result = evaluate_branch(survey, returned ? returned : function->body);
    survey->locals = outer;
    return (struct result){result.value, false};
}

static struct result evaluate_call(struct survey *survey, const struct node *call) {
    const struct meaning *meaning = call->meaning;
    const struct function *function = meaning->function;
    struct result *arguments = arena_array(survey->arena, struct result, call->list.count + 1);
    for (size_t i = 0; i < call->list.count; i++)
        arguments[i] = (meaning->builtin == BUILTIN_OR_ELSE ? evaluate_branch
                                                            : evaluate_node)(survey, call->list.items[i]);
    if (function && function->is_recursive)
        survey->has_failed |= uses_changing_globals(survey, function);
    else if (function && (uses_changing_globals(survey, function) ||
                          (!is_built_in(function->location) && returned_expression(function))))
        return enter_function(survey, function, arguments);

    const char *name = function
                           ? arena_printf(survey->arena, "function %u", function->index)
                           : arena_printf(survey->arena, "builtin %d %d", meaning->builtin, meaning->routine);
    bool is_tid = function && function->gives_thread_id;
    struct result result = combine(survey, call, name, is_tid ? CONSTANT : judge_call(survey, meaning),
                                   arguments, call->list.count);
    if (is_tid)
        survey->thread = result.value;
    return result;
}

static struct result evaluate_name(struct survey *survey, const struct node *name) {
    const struct variable *variable = variable_of(name);
    struct value **cell = cell_of_variable(survey, variable);
    if (cell && !*cell)
        *cell = arena_copy(survey->arena, &(struct value){.constancy = CONSTANT}, sizeof **cell);
    if (cell && !variable->declaration && survey->locals == survey->handler_locals)
        survey->names[variable->index] = name;
    if (cell)
        return (struct result){*cell, false};
    note_use(survey, variable, NULL);
    return combine(survey, name, arena_printf(survey->arena, "global %u", variable->index),
                   survey->plan->storage[variable->index].is_constant ? CONSTANT : VARIES, NULL, 0);
}

/* Evaluates a read or a change of an lvalue. `right` is the assigned expression or NULL, and is evaluated
 * before the lock is taken. */
static struct result evaluate_access(struct survey *survey, const struct node *node,
                                     const struct node *lvalue, const struct node *right) {
    const struct variable *variable = variable_of(lvalue);
    const struct element_use *keys =
        evaluate_keys(survey, variable, node->kind == NODE_IN ? &node->list : &lvalue->list);
    struct result result = evaluate_node(survey, right);
    note_use(survey, variable, keys);
    if (node->kind != NODE_ASSIGN || node->op != OP_NONE)
        result = unknown(survey);
    if (node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX || node->kind == NODE_DELETE)
        assign(survey, variable, result.value);
    if (lvalue->kind == NODE_NAME && !variable->declaration)
        evaluate_name(survey, lvalue);
    return node->kind == NODE_POSTFIX ? unknown(survey) : (struct result){result.value, false};
}

static struct result evaluate_operator_node(struct survey *survey, const struct node *node) {
    bool may_skip = node->kind == NODE_CONDITIONAL || node->op == OP_AND || node->op == OP_OR;
    struct result operands[COUNT_OF(node->child)];
    size_t count = 0;
    for (; count < COUNT_OF(node->child) && node->child[count]; count++)
        operands[count] = (count && may_skip ? evaluate_branch : evaluate_node)(survey, node->child[count]);
    return combine(survey, node, arena_printf(survey->arena, "operator %d %d", node->kind, node->op),
                   node->op == OP_MATCH || node->op == OP_NOT_MATCH ? VARIES : CONSTANT, operands, count);
}

static void evaluate_statement(struct survey *survey, const struct node *node) {
    if (node->kind == NODE_FOR || node->kind == NODE_FOREACH) {
        evaluate_loop(survey, node);
    } else if (node->kind == NODE_IF) {
        evaluate_node(survey, node->condition);
        evaluate_branch(survey, node->then);
        evaluate_branch(survey, node->otherwise);
    } else if (node->kind == NODE_TRY) {
        evaluate_branch(survey, node->attempt);
        if (node->message) {
            note_use(survey, variable_of(node->message), NULL);
            assign(survey, variable_of(node->message), unknown(survey).value);
        }
        evaluate_branch(survey, node->recovery);
    } else {
        evaluate_node(survey, node->left);
        vector_each (item, &node->list)
            evaluate_node(survey, *item);
    }
}

static struct result evaluate_node(struct survey *survey, const struct node *node) {
    survey->has_failed |= ++survey->visits > MOST_VISITS;
    if (!node || survey->has_failed)
        return unknown(survey);
    switch (node->kind) {
    case NODE_NUMBER:
        return combine(survey, node, arena_printf(survey->arena, "number %ld", node->number), CONSTANT, NULL,
                       0);
    case NODE_STRING:
        return combine(survey, node, arena_printf(survey->arena, "string %s", node->text), CONSTANT, NULL, 0);
    case NODE_NAME:
        return evaluate_name(survey, node);
    case NODE_CALL:
        return evaluate_call(survey, node);
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_CONDITIONAL:
        return evaluate_operator_node(survey, node);
    case NODE_ASSIGN:
        return evaluate_access(survey, node, node->left, node->right);
    case NODE_POSTFIX:
    case NODE_DELETE:
    case NODE_IN:
        return evaluate_access(survey, node, node->left, NULL);
    case NODE_INDEX:
        if (!is_histogram(node->left))
            return evaluate_access(survey, node, node, NULL);
        evaluate_node(survey, node->list.items[0]);
        evaluate_node(survey, node->left);
        return unknown(survey);
    default:
        evaluate_statement(survey, node);
        return unknown(survey);
    }
}

/* Returns an expression that gives the value at every early use, or NULL. */
static const struct node *early_key_for(const struct survey *survey, const struct value *value) {
    for (size_t local = 0; local < survey->handler_local_count; local++) {
        bool has_value = survey->names[local] != NULL;
        vector_each (locals, &survey->early_uses)
            has_value &= (*locals)[local] == value;
        if (has_value)
            return survey->names[local];
    }
    return value->closed;
}

/* Fills in `columns`, as struct common_key describes. Returns false unless each array has a key that has this
 * value in every use. */
static bool find_columns(const struct survey *survey, const struct value *value, unsigned *columns) {
    const variable_list *arrays = &survey->group->globals;
    for (size_t position = 0; position < arrays->count; position++) {
        columns[position] = ~0U;
        vector_each (use, &survey->uses)
            for (unsigned i = 0; use->array == arrays->items[position] && i < MAX_KEYS; i++)
                columns[position] &= ~((unsigned)(use->keys[i] != value) << i);
        if (!(columns[position] % (1U << MAX_KEYS)))
            return false;
    }
    return true;
}

common_key_list find_common_keys(struct arena *arena, const struct plan *plan, const struct lock_group *group,
                                 const struct handler *handler) {
    struct arena scratch = {0};
    size_t local_count = handler->function->locals.count;
    struct survey survey = {
        .arena = &scratch, .plan = plan, .group = group, .handler_local_count = local_count};
    survey.locals = survey.handler_locals = arena_array(&scratch, struct value *, local_count + 1);
    survey.names = arena_array(&scratch, const struct node *, local_count + 1);
    evaluate_node(&survey, handler->function->body);

    common_key_list keys = {0};
    for (size_t i = 0; !survey.has_failed && survey.uses.count && i < survey.uses.items[0].array->key_count;
         i++) {
        const struct value *value = survey.uses.items[0].keys[i];
        struct common_key key = {.columns = arena_array(arena, unsigned, group->globals.count),
                                 .is_thread = value == survey.thread,
                                 .is_literal = value->is_literal,
                                 .early_key = survey.needs_early_key ? early_key_for(&survey, value) : NULL,
                                 .rereads = value->constancy == REREADS};
        if (value->constancy != VARIES && (key.early_key || !survey.needs_early_key) &&
            find_columns(&survey, value, key.columns))
            vector_push(arena, &keys, key);
    }
    arena_free(&scratch);
    return keys;
}
