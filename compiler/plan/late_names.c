/* Keeps scripts from acting on a symbol's name that is not known yet.
 *
 * If the symbol tables of a file are not in the kernel yet, functions such as usymname() return a "late
 * name". That is a placeholder, which user space replaces with the real name when it prints the text or
 * merges a key of deltas. A script may also join a late name to other text. Any other use, such as a
 * comparison, would "inspect" the placeholder's own bytes. So this pass follows where late names can flow,
 * and puts a check before each use that inspects one. The check ends the hit and counts it.
 *
 * If a global's text is inspected anywhere, the check goes where the global is assigned. So a report never
 * finds a late name in that global. */
#include "compiler/plan/plan.h"

#include <string.h>

enum stage {
    FIND_INSPECTED,
    FIND_LATE,
    ADD_CHECKS,
};

struct flow {
    struct plan *plan;
    struct function *function;
    enum stage stage;
    bool changed;
};

/* Whether a call of the sprint family copies its argument `index` unchanged into the result. */
static bool is_copied(const struct node *call, size_t index) {
    size_t at = call->meaning->first_value;
    vector_each (piece, &call->meaning->format) {
        bool has_star = piece->width_from_argument || piece->precision_from_argument;
        at += piece->width_from_argument + piece->precision_from_argument;
        if (piece->conversion && at++ == index)
            return !has_star && (piece->conversion == 's' || piece->conversion == CONVERSION_BY_TYPE);
    }
    return false;
}

static size_t index_of(const struct node *parent, struct node *const *argument) {
    return (size_t)(argument - parent->list.items);
}

/* Whether the child's text becomes part of its parent's. */
static bool passes_on(const struct node *parent, struct node *const *child) {
    return (parent->kind == NODE_BINARY && parent->op == OP_CONCATENATE) ||
           parent->kind == NODE_CONDITIONAL || builtin_of(parent) == BUILTIN_OR_ELSE ||
           (builtin_of(parent) == BUILTIN_SPRINT && is_copied(parent, index_of(parent, child)));
}

/* Returns the variable that holds the expression's value, or NULL. For a call, that is the function's
 * `result`. */
static struct variable *holder_of(const struct node *node) {
    if (node->kind == NODE_CALL)
        return node->meaning->function ? &node->meaning->function->result : NULL;
    return variable_of(node->kind == NODE_ASSIGN ? node->left : node);
}

static bool is_stored(const struct variable *variable) {
    return variable->declaration && !variable->is_per_hit;
}

static void raise_flag(struct flow *flow, bool *flag) {
    flow->changed |= !*flag;
    *flag = true;
}

struct search {
    struct flow *flow;
    struct node *parent;
    bool found;
};

/* Visits every part that a string expression is made of. In FIND_INSPECTED, it marks the variables among them
 * as inspected. In the later stages, it finds out whether a part may be a late name. */
static void search_sources(struct node **link, void *data) {
    struct search *search = data;
    struct node *node = *link;
    if (node->type != TYPE_STRING || (search->parent && !passes_on(search->parent, link)))
        return;
    struct variable *holder = holder_of(node);
    struct search inner = {search->flow, node, false};
    if (holder && search->flow->stage == FIND_INSPECTED)
        raise_flag(search->flow, &holder->is_inspected);
    if (!holder)
        node_each_child(node, search_sources, &inner);
    search->found |= inner.found || (holder && holder->may_be_late) ||
                     (builtin_of(node) == BUILTIN_ROUTINE && node->meaning->routine == ROUTINE_late_name);
}

static bool trace_sources(struct flow *flow, struct node **link) {
    struct search search = {.flow = flow};
    search_sources(link, &search);
    return search.found;
}

static void inspect(struct flow *flow, struct node **link) {
    if (!trace_sources(flow, link) || flow->stage != ADD_CHECKS)
        return;
    struct arena *arena = flow->plan->arena;
    struct node *check = arena_new(arena, struct node);
    *check = (struct node){
        .kind = NODE_CALL, .location = (*link)->location, .text = "__known_text", .type = TYPE_STRING};
    check->meaning = arena_new(arena, struct meaning);
    *check->meaning = (struct meaning){.builtin = BUILTIN_KNOWN_TEXT, .bound = (*link)->meaning->bound};
    vector_push(arena, &check->list, *link);
    *link = check;
}

static void assign(struct flow *flow, struct variable *receiver, struct node **link) {
    if (receiver->is_inspected && (is_stored(receiver) || flow->stage == FIND_INSPECTED))
        inspect(flow, link);
    else if (flow->stage == FIND_LATE && trace_sources(flow, link))
        raise_flag(flow, &receiver->may_be_late);
}

/* Whether the child names a variable without reading its text, as the left side of an assignment does. */
static bool is_lvalue(const struct node *parent, struct node *const *child) {
    bool has_lvalue = parent->kind == NODE_ASSIGN || parent->kind == NODE_INDEX || parent->kind == NODE_IN ||
                      parent->kind == NODE_DELETE;
    return (has_lvalue && child == &parent->left) || parent->kind == NODE_FOREACH || parent->kind == NODE_TRY;
}

static bool is_empty_literal(const struct node *node) {
    return node->kind == NODE_STRING && !*node->text;
}

/* Whether the parent works as well on a late name as on the real name. */
static bool ignores_bytes(const struct flow *flow, const struct node *parent) {
    if (parent->kind == NODE_BINARY && (parent->op == OP_EQUAL || parent->op == OP_NOT_EQUAL))
        return is_empty_literal(parent->left) || is_empty_literal(parent->right);
    if (parent->kind == NODE_INDEX) {
        const struct variable *array = variable_of(parent);
        const struct storage *storage = array ? &flow->plan->storage[array->index] : NULL;
        return storage && storage->class == STORAGE_DELTAS && !storage->is_merged_in_bpf;
    }
    return parent->kind == NODE_EXPRESSION || builtin_of(parent) == BUILTIN_PRINT ||
           (builtin_of(parent) == BUILTIN_ROUTINE && parent->meaning->routine == ROUTINE_stored_length);
}

/* Whether the condition tests for a site attribute that none of the script's sites has. Library functions
 * such as probefunc() have a branch for each kind of event, and the unused branches must not add checks. */
static bool is_for_other_events(const struct flow *flow, const struct node *condition) {
    if (condition->kind != NODE_BINARY || condition->op != OP_EQUAL ||
        builtin_of(condition->left) != BUILTIN_SITE_STRING || condition->right->kind != NODE_STRING)
        return false;
    vector_each (handler, &flow->plan->model->handlers)
        vector_each (site, &(*handler)->sites) {
            const char *text = expansion_attribute(site, condition->left->list.items[0]->text).string;
            if (strcmp(text ? text : "", condition->right->text) == 0)
                return false;
        }
    return true;
}

static void follow_loop(struct flow *flow, const struct node *loop) {
    struct variable *array = variable_of(loop->collection);
    if (!array || array->type != TYPE_STRING)
        return;
    struct variable *value = loop->bound_value ? variable_of(loop->bound_value) : NULL;
    if ((loop->sort_direction && !loop->number) || (value && value->is_inspected))
        raise_flag(flow, &array->is_inspected);
    if (value && array->may_be_late)
        raise_flag(flow, &value->may_be_late);
}

static void follow(struct node **link, void *data) {
    const struct search *outer = data;
    struct flow *flow = outer->flow;
    struct node *parent = outer->parent;
    struct node *node = *link;
    if (parent && parent->kind == NODE_IF && link == &parent->then &&
        is_for_other_events(flow, parent->condition))
        return;
    node_each_child(node, follow, &(struct search){.flow = flow, .parent = node});
    if (node->kind == NODE_FOREACH)
        follow_loop(flow, node);
    if (!parent || node->type != TYPE_STRING || is_lvalue(parent, link) || passes_on(parent, link))
        return;
    if (parent->kind == NODE_ASSIGN)
        assign(flow, variable_of(parent->left), link);
    else if (parent->kind == NODE_RETURN)
        assign(flow, &flow->function->result, link);
    else if (parent->kind == NODE_CALL && parent->meaning->function)
        assign(flow, parent->meaning->function->locals.items[index_of(parent, link)], link);
    else if (!ignores_bytes(flow, parent))
        inspect(flow, link);
}

static void find_late_name(struct node **link, void *found) {
    *(bool *)found |= builtin_of(*link) == BUILTIN_ROUTINE && (*link)->meaning->routine == ROUTINE_late_name;
    node_each_child(*link, find_late_name, found);
}

/* Marks the string keys of deltas that user space may expand when it merges them. Only a key of the greatest
 * length has room for the expanded text, and shorter keys never hold a placeholder. */
static void find_long_keys(const struct plan *plan, const struct variable *global) {
    struct accumulator *accumulator = plan->storage[global->index].accumulator;
    for (unsigned i = 0; accumulator && i < global->key_count; i++)
        if (global->keys[i].type == TYPE_STRING &&
            global->keys[i].bound == plan->options->limits.MAXSTRINGLEN - 1)
            accumulator->long_keys |= 1U << i;
}

void check_late_names(struct plan *plan) {
    vector_each (global, &plan->model->globals)
        find_long_keys(plan, *global);
    bool has_names = false;
    vector_each (function, &plan->model->functions)
        find_late_name(&(*function)->body, &has_names);
    struct flow flow = {.plan = plan};
    for (; has_names && flow.stage <= ADD_CHECKS; flow.stage += !flow.changed) {
        flow.changed = false;
        vector_each (function, &plan->model->functions) {
            flow.function = *function;
            follow(&flow.function->body, &(struct search){.flow = &flow});
        }
    }
}
