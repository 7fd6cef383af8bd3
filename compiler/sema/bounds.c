/* Infers the "bound" of each string, which is the greatest length that it can have. Keys, values and buffers
 * are then no larger than they must be.
 *
 * The inference goes in rounds, in which bounds only grow. A bound that still grows after a few rounds, as in
 * `s .= x`, goes straight to the limit of MAXSTRINGLEN. */
#include "compiler/abi/format.h"
#include "compiler/sema/sema.h"

#include <string.h>
#include <sys/param.h>

enum {
    EXACT_ROUNDS = 8,
    LONGEST_NUMBER = 24
};

struct bounding {
    struct sema *sema;
    struct function *function;
    struct dictionary *attribute_lengths; /* for each attribute, its greatest length at any site */
    unsigned limit, round;
    bool changed;
};

static void widen(struct bounding *bounding, struct variable *variable, unsigned bound) {
    if (variable->type != TYPE_STRING || bound <= variable->bound)
        return;
    variable->bound = bounding->round > EXACT_ROUNDS ? bounding->limit : MIN(bound, bounding->limit);
    bounding->changed = true;
}

static unsigned bound_of(const struct node *node) {
    return node->type == TYPE_STRING && node->meaning ? node->meaning->bound : 0;
}

static size_t bound_of_format(const struct bounding *bounding, const struct node *call) {
    size_t total = 0;
    struct node **argument = printed_values(call);
    vector_each (piece, &call->meaning->format) {
        total += piece->text_length;
        if (piece->width_from_argument || piece->precision_from_argument)
            return bounding->limit;
        if (!piece->conversion)
            continue;
        const struct node *value = *argument++;
        size_t own = value->type == TYPE_STRING
                         ? bound_of(value)
                         : LONGEST_NUMBER + 2 * CONVERSION_PRECISION(piece->conversion);
        total += MAX(own, CONVERSION_WIDTH(piece->conversion));
    }
    return total;
}

static size_t bound_of_attribute(const struct bounding *bounding, const char *key) {
    size_t *longest = dictionary_get(bounding->attribute_lengths, key);
    if (longest)
        return *longest;
    longest = arena_new(bounding->sema->arena, size_t);
    dictionary_put(bounding->sema->arena, bounding->attribute_lengths, key, longest);
    vector_each (handler, &bounding->sema->model->handlers)
        vector_each (site, &(*handler)->sites) {
            const char *text = expansion_attribute(site, key).string;
            *longest = MAX(*longest, text ? strlen(text) : 0);
        }
    return *longest;
}

static size_t bound_of_routine(const struct bounding *bounding, const struct node *call) {
    enum routine_id id = call->meaning->routine;
    const struct node *last = call->list.count ? vector_last(&call->list) : call;
    bool has_byte_limit = id == ROUTINE_read_kernel_string || id == ROUTINE_read_user_string;
    if (id == ROUTINE_name_of)
        return call->meaning->longest_name;
    if (has_byte_limit && last->kind == NODE_NUMBER && last->number >= 0)
        return (size_t)last->number;
    if (routines[id].bound != BOUND_FIRST_STRING)
        return routines[id].bound == BOUND_NONE ? bounding->limit : (size_t)routines[id].bound;
    return bound_of(call->list.items[strcspn(routines[id].signature + 2, "s")]);
}

static size_t bound_of_call(const struct bounding *bounding, const struct node *call) {
    struct node **arguments = call->list.items;
    switch (call->meaning->builtin) {
    case BUILTIN_NONE:
        return call->meaning->function->result.bound;
    case BUILTIN_ROUTINE:
        return bound_of_routine(bounding, call);
    case BUILTIN_SPRINT:
        return bound_of_format(bounding, call);
    case BUILTIN_OR_ELSE:
        return MAX(bound_of(arguments[0]), bound_of(arguments[1]));
    case BUILTIN_BOUNDED:
        return MIN(bound_of(arguments[0]), (size_t)arguments[1]->number);
    case BUILTIN_SITE_STRING:
        return bounding->round ? call->meaning->bound : bound_of_attribute(bounding, arguments[0]->text);
    case BUILTIN_RAISE:
    case BUILTIN_REFUSE:
        return 0;
    default:
        return bounding->limit;
    }
}

static size_t bound_of_string(const struct bounding *bounding, const struct node *node) {
    switch (node->kind) {
    case NODE_STRING:
        return strlen(node->text);
    case NODE_NAME:
    case NODE_INDEX:
        return variable_of(node)->bound;
    case NODE_BINARY:
    case NODE_ASSIGN:
        return (node->op == OP_CONCATENATE ? bound_of(node->left) : 0) + bound_of(node->right);
    case NODE_CONDITIONAL:
        return MAX(bound_of(node->then), bound_of(node->otherwise));
    case NODE_CALL:
        return bound_of_call(bounding, node);
    default:
        return 0;
    }
}

static void widen_receivers(struct bounding *bounding, const struct node *node) {
    if (node->kind == NODE_ASSIGN || node->kind == NODE_POSTFIX) {
        struct variable *variable = variable_of(node->left);
        widen(bounding, variable, bound_of(node));
        for (size_t i = 0; i < node->left->list.count; i++)
            widen(bounding, &variable->keys[i], bound_of(node->left->list.items[i]));
    } else if (node->kind == NODE_CALL && node->meaning->function) {
        for (size_t i = 0; i < node->list.count; i++)
            widen(bounding, node->meaning->function->locals.items[i], bound_of(node->list.items[i]));
    } else if (node->kind == NODE_RETURN && node->left) {
        widen(bounding, &bounding->function->result, bound_of(node->left));
    } else if (node->kind == NODE_TRY && node->message) {
        widen(bounding, variable_of(node->message), bounding->limit);
    } else if (node->kind == NODE_FOREACH && variable_of(node->collection)) {
        const struct variable *array = variable_of(node->collection);
        for (size_t i = 0; i < node->list.count; i++)
            widen(bounding, variable_of(node->list.items[i]), array->keys[i].bound);
        if (node->bound_value)
            widen(bounding, variable_of(node->bound_value), array->bound);
    }
}

static void bound_node(struct node **link, void *data) {
    struct bounding *bounding = data;
    struct node *node = *link;
    node_each_child(node, bound_node, data);
    if (node->type == TYPE_STRING) {
        size_t bound = bound_of_string(bounding, node);
        meaning_of(bounding->sema->arena, node)->bound = (unsigned)MIN(bound, bounding->limit);
    }
    widen_receivers(bounding, node);
}

void infer_bounds(struct sema *sema) {
    struct bounding bounding = {.sema = sema,
                                .attribute_lengths = &(struct dictionary){0},
                                .limit = (unsigned)sema->options->limits.MAXSTRINGLEN - 1};
    const struct model *model = sema->model;
    vector_each (global, &model->globals)
        if ((*global)->initial && (*global)->type == TYPE_STRING)
            widen(&bounding, *global, (unsigned)strlen((*global)->initial->text));
    do {
        bounding.changed = false;
        /* Results flow from callees to callers, and arguments the other way, so the rounds alternate in
         * direction. */
        for (size_t i = 0; i < model->functions.count; i++) {
            bounding.function =
                model->functions.items[bounding.round % 2 ? i : model->functions.count - 1 - i];
            bound_node(&bounding.function->body, &bounding);
        }
        bounding.round++;
    } while (bounding.changed);
}
