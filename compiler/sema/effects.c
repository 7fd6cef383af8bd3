/* Finds what each function does to the globals, including through the functions that it calls. Also finds the
 * recursive functions. */
#include "compiler/sema/sema.h"

#include <string.h>
#include <sys/param.h>

struct survey {
    struct sema *sema;
    struct function *function; /* NULL when only the effects of a statement are wanted */
    struct effects *effects;
    unsigned in_try; /* 0 or ACCESS_IN_TRY */
    bool changed;
};

static void note_traits(struct survey *survey, unsigned traits) {
    survey->changed |= (traits & ~survey->effects->traits) != 0;
    survey->effects->traits |= traits;
}

static void note_access(struct survey *survey, struct variable *variable, unsigned access) {
    if (!variable->declaration)
        return;
    if ((access & ACCESS_WRITE) && !(access & (ACCESS_MAY_SET | ACCESS_MAY_CLEAR)))
        access |= ACCESS_MAY_SET | ACCESS_MAY_CLEAR;
    if (access & ACCESS_CHANGE) {
        note_traits(survey, TRAIT_CHANGES_GLOBALS);
        access |= survey->in_try;
    }
    struct global_use *uses = survey->effects->globals.items;
    size_t count = survey->effects->globals.count;
    if (variable->use_position < count && uses[variable->use_position].global == variable) {
        survey->changed |= (access & ~uses[variable->use_position].access) != 0;
        uses[variable->use_position].access |= access;
        return;
    }
    variable->use_position = count;
    vector_push(survey->sema->arena, &survey->effects->globals, (struct global_use){variable, access});
    survey->changed = true;
}

static bool reads_task(const struct meaning *meaning) {
    enum routine_id id = meaning->routine;
    return meaning->builtin == BUILTIN_CONTEXT || meaning->builtin == BUILTIN_KERNEL_STACK ||
           (meaning->builtin == BUILTIN_ROUTINE && (routines[id].flags & ROUTINE_STABLE) &&
            (routines[id].flags & ROUTINE_KERNEL_ONLY));
}

/* Whether a call of a built-in function gives a result that depends on the current task. A function without
 * arguments that reads the task, such as execname(), does. A function with arguments, such as pid2execname(),
 * does only if it calls __about_current_task(). */
static bool asks_about_task(const struct node *call) {
    const struct function *callee = call->meaning->function;
    if (!callee || !is_built_in(callee->location))
        return false;
    return strcmp(callee->name, "__about_current_task") == 0 ||
           (!is_built_in(call->location) && !call->list.count && (callee->effects.traits & TRAIT_READS_TASK));
}

static void survey_call(struct survey *survey, const struct node *call) {
    const struct meaning *meaning = call->meaning;
    note_traits(survey, reads_task(meaning) ? TRAIT_READS_TASK : 0);
    note_traits(survey, asks_about_task(call) ? TRAIT_ASKS_ABOUT_TASK : 0);
    if (meaning->builtin == BUILTIN_ROUTINE) {
        bool reads_groups =
            meaning->routine == ROUTINE_regex_group || meaning->routine == ROUTINE_regex_group_count;
        note_traits(survey, reads_groups ? TRAIT_READS_GROUPS : 0);
        note_traits(survey,
                    routines[meaning->routine].flags & ROUTINE_USER_ONLY ? TRAIT_NEEDS_USER_SPACE : 0);
    }
    note_traits(survey, meaning->builtin == BUILTIN_REFUSE ? TRAIT_MAY_REFUSE : 0);
    if (!meaning->function)
        return;
    const struct effects callee = meaning->function->effects;
    note_traits(survey, callee.traits);
    vector_each (use, &callee.globals)
        note_access(survey, use->global, use->access);
}

static void survey_node(struct node **link, void *data);

static void survey_lvalue(struct survey *survey, struct node *lvalue, unsigned access) {
    note_access(survey, variable_of(lvalue), access);
    vector_each (key, &lvalue->list)
        survey_node(key, survey);
}

static void survey_change(struct survey *survey, struct node *node, bool is_used) {
    bool adds = node->op == OP_ADD || node->op == OP_SUBTRACT;
    unsigned access = node->op == OP_ACCUMULATE || (adds && !is_used) ? ACCESS_ACCUMULATE : ACCESS_WRITE;
    if (is_used && node->op != OP_NONE && node->op != OP_ACCUMULATE)
        access |= ACCESS_READ;
    if (node->op == OP_NONE && node->right && node->right->kind == NODE_NUMBER)
        access |= node->right->number ? ACCESS_MAY_SET : ACCESS_MAY_CLEAR;
    survey_lvalue(survey, node->left, access);
    if (node->right)
        survey_node(&node->right, survey);
}

static bool is_change(const struct node *node) {
    return node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX;
}

static void survey_node(struct node **link, void *data) {
    struct survey *survey = data;
    struct node *node = *link;
    if (node->kind == NODE_EXPRESSION && is_change(node->left)) {
        survey_change(survey, node->left, false);
    } else if (is_change(node)) {
        survey_change(survey, node, true);
    } else if (node->kind == NODE_DELETE) {
        survey_lvalue(survey, node->left, ACCESS_DELETE);
    } else if (node->kind == NODE_NAME) {
        note_access(survey, variable_of(node), ACCESS_READ);
    } else {
        unsigned outer = survey->in_try;
        if (node->kind == NODE_CALL)
            survey_call(survey, node);
        if (node->kind == NODE_TRY) {
            survey->in_try = ACCESS_IN_TRY;
            if (node->message)
                note_access(survey, variable_of(node->message), ACCESS_WRITE);
        }
        if (node->kind == NODE_FOREACH) {
            if (variable_of(node->collection))
                note_access(survey, variable_of(node->collection),
                            ACCESS_WALK | (node->sort_direction ? ACCESS_SORT : 0));
            vector_each (key, &node->list)
                note_access(survey, variable_of(*key), ACCESS_WRITE);
            if (node->bound_value)
                note_access(survey, variable_of(node->bound_value), ACCESS_WRITE);
        }
        node_each_child(node, survey_node, data);
        survey->in_try = outer;
    }
}

static void list_callees(struct node **link, void *data) {
    struct survey *survey = data;
    survey->function->weight++;
    if ((*link)->kind == NODE_CALL && (*link)->meaning->function)
        vector_push(survey->sema->arena, &survey->function->callees, (*link)->meaning->function);
    node_each_child(*link, list_callees, data);
}

/* Tarjan's search for strongly connected components. It finishes callees before their callers. */
struct call_graph {
    struct sema *sema;
    unsigned *order, next_order;
    bool *is_open;
    VECTOR(struct function *) open;
};

static void finish_component(struct call_graph *graph, size_t start) {
    struct survey survey = {.sema = graph->sema, .changed = true};
    for (size_t i = start; i < graph->open.count; i++) {
        struct function *function = graph->open.items[i];
        vector_each (callee, &function->callees) {
            bool is_within = graph->is_open[(*callee)->index];
            function->is_recursive |= is_within;
            function->call_depth = MAX(function->call_depth, is_within ? 1 : (*callee)->call_depth + 1);
            function->weight = MIN(function->weight + (is_within ? 0 : (*callee)->weight), SIZE_MAX / 2);
        }
    }
    while (survey.changed) {
        survey.changed = false;
        for (size_t i = start; i < graph->open.count; i++) {
            survey.effects = &graph->open.items[i]->effects;
            vector_each (use, &survey.effects->globals)
                use->global->use_position = (size_t)(use - survey.effects->globals.items);
            survey_node(&graph->open.items[i]->body, &survey);
        }
        survey.changed &= graph->open.items[start]->is_recursive;
    }
    while (graph->open.count > start)
        graph->is_open[graph->open.items[--graph->open.count]->index] = false;
}

static unsigned search_calls(struct call_graph *graph, struct function *function) {
    size_t start = graph->open.count;
    unsigned earliest = graph->order[function->index] = ++graph->next_order;
    graph->is_open[function->index] = true;
    vector_push(graph->sema->arena, &graph->open, function);
    function->weight = function->callees.count = 0;
    list_callees(&function->body, &(struct survey){.sema = graph->sema, .function = function});
    vector_each (callee, &function->callees) {
        unsigned index = (*callee)->index;
        unsigned reached = !graph->order[index]    ? search_calls(graph, *callee)
                           : graph->is_open[index] ? graph->order[index]
                                                   : earliest;
        earliest = MIN(earliest, reached);
    }
    if (earliest == graph->order[function->index])
        finish_component(graph, start);
    return earliest;
}

static void check_foreach(struct node **link, void *data) {
    struct node *node = *link;
    const struct variable *array = node->kind == NODE_FOREACH ? variable_of(node->collection) : NULL;
    if (array) {
        struct effects effects = {0};
        survey_node(&node->body, &(struct survey){.sema = data, .effects = &effects});
        if (access_to(&effects, array) & ACCESS_CHANGE)
            sema_fail(data, node->collection->location,
                      "collect the keys in another array, and change this one afterwards",
                      "'%s' is changed while foreach goes through it", array->name);
    }
    node_each_child(node, check_foreach, data);
}

void analyze_effects(struct sema *sema) {
    size_t count = sema->model->functions.count;
    struct call_graph graph = {.sema = sema,
                               .order = arena_array(sema->arena, unsigned, count),
                               .is_open = arena_array(sema->arena, bool, count)};
    vector_each (function, &sema->model->functions)
        if (!graph.order[(*function)->index])
            search_calls(&graph, *function);
    vector_each (function, &sema->model->functions)
        check_foreach(&(*function)->body, sema);
}
