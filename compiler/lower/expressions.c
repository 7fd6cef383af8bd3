/* Lowers expressions. Operands are evaluated from left to right. */
#include "compiler/lower/lowering.h"

static const enum operation operations[] = {
    [OP_ADD] = ADD,
    [OP_SUBTRACT] = SUBTRACT,
    [OP_MULTIPLY] = MULTIPLY,
    [OP_DIVIDE] = DIVIDE_UNSIGNED,
    [OP_REMAINDER] = REMAINDER_UNSIGNED,
    [OP_SHIFT_LEFT] = SHIFT_LEFT,
    [OP_SHIFT_RIGHT] = SHIFT_RIGHT,
    [OP_SHIFT_RIGHT_UNSIGNED] = SHIFT_RIGHT_UNSIGNED,
    [OP_BIT_AND] = AND,
    [OP_BIT_OR] = OR,
    [OP_BIT_XOR] = XOR,
    [OP_EQUAL] = EQUAL,
    [OP_NOT_EQUAL] = NOT_EQUAL,
    [OP_LESS] = LESS,
    [OP_LESS_EQUAL] = LESS_EQUAL,
    [OP_GREATER] = GREATER,
    [OP_GREATER_EQUAL] = GREATER_EQUAL,
};

struct operand preserve(struct lowering *lowering, const struct node *node, struct operand value) {
    if (node->type != TYPE_STRING || value.literal || makes_text(node) || is_lasting_text(node) ||
        is_histogram(node))
        return copy(lowering, value);
    return copy_text(lowering, new_string_buffer(lowering, bound_of(node)), value);
}

struct operand *lower_values(struct lowering *lowering, struct node *const *nodes, size_t count,
                             bool then_changes) {
    struct operand *values = arena_array(lowering->arena, struct operand, count);
    size_t last_change = count;
    while (last_change > 1 && !has_side_effects(nodes[last_change - 1]))
        last_change--;
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->kind == NODE_WILDCARD)
            continue;
        values[i] = lower_value(lowering, nodes[i]);
        bool is_local = nodes[i]->kind == NODE_NAME && !variable_of(nodes[i])->declaration;
        if (i + 1 < last_change || (then_changes && !is_local))
            values[i] = preserve(lowering, nodes[i], values[i]);
    }
    return values;
}

/* Negates the value if `sign` is -1, and leaves it alone if `sign` is 0. */
static struct operand apply_sign(struct lowering *lowering, struct operand value, struct operand sign) {
    return compute(lowering, SUBTRACT, compute(lowering, XOR, value, sign), sign);
}

/* Signed division or remainder. Before Linux 6.6 BPF has only the unsigned ones, so this divides the
 * magnitudes. */
struct operand divide(struct lowering *lowering, enum operation operation, struct operand a,
                      struct operand b) {
    struct operand a_sign = compute(lowering, SHIFT_RIGHT, a, constant(63));
    struct operand b_sign = compute(lowering, SHIFT_RIGHT, b, constant(63));
    struct operand dividend = apply_sign(lowering, a, a_sign);
    struct operand result = compute(lowering, operation, dividend, apply_sign(lowering, b, b_sign));
    return apply_sign(lowering, result,
                      operation == DIVIDE_UNSIGNED ? compute(lowering, XOR, a_sign, b_sign) : a_sign);
}

void check_divisor(struct lowering *lowering, const struct node *node, struct operand divisor) {
    if (node->op == OP_DIVIDE || node->op == OP_REMAINDER)
        raise_if(lowering, EQUAL, divisor, constant(0), node->location, "division by 0", (struct operand){0});
}

struct operand lower_arithmetic(struct lowering *lowering, const struct node *node, struct operand a,
                                struct operand b) {
    return (node->op == OP_DIVIDE || node->op == OP_REMAINDER ? divide : compute)(lowering,
                                                                                  operations[node->op], a, b);
}

struct exit_edge leave_with(struct lowering *lowering, struct operand value) {
    struct exit_edge edge = {lowering->block, value};
    lowering->block = NULL;
    return edge;
}

struct operand join_edges(struct lowering *lowering, const struct exit_edge *edges, size_t count) {
    size_t live = 0;
    struct exit_edge only = {NULL, constant(0)};
    for (size_t i = 0; i < count; i++) {
        live += edges[i].block != NULL;
        only = edges[i].block ? edges[i] : only;
    }
    lowering->block = only.block;
    if (live <= 1)
        return only.value;
    unsigned result = new_register(lowering);
    struct block *join = new_block(lowering);
    for (size_t i = 0; i < count; i++) {
        lowering->block = edges[i].block;
        move(lowering, result, edges[i].value);
        jump(lowering, join);
    }
    continue_at(lowering, join);
    return in_register(result);
}

/* Lowers `condition ? then : otherwise`. If `then` and `otherwise` are NULL, it gives 1 or 0. */
static struct operand lower_choice(struct lowering *lowering, const struct node *condition,
                                   const struct node *then, const struct node *otherwise) {
    struct block *arms[] = {new_block(lowering), new_block(lowering)};
    const struct node *values[] = {then, otherwise};
    struct exit_edge edges[2] = {0};
    lower_condition(lowering, condition, arms[0], arms[1]);
    lowering->activation->branch_depth++;
    for (int i = 0; i < 2; i++)
        if (continue_at(lowering, arms[i]))
            edges[i] = leave_with(lowering, values[i] ? lower_value(lowering, values[i]) : constant(!i));
    lowering->activation->branch_depth--;
    return join_edges(lowering, edges, 2);
}

/* Gives the two operands of a comparison as longs. Two strings become their compare_text() and 0. */
static struct operand *lower_compared(struct lowering *lowering, const struct node *node) {
    struct operand *values = lower_values(lowering, node->child, 2, false);
    if (node->left->type == TYPE_STRING) {
        values[0] = compare_text(lowering, operations[node->op], values[0], values[1]);
        values[1] = constant(0);
    }
    return values;
}

static bool compares(const struct node *node) {
    return node->kind == NODE_BINARY && node->op >= OP_EQUAL && node->op <= OP_GREATER_EQUAL;
}

void lower_condition(struct lowering *lowering, const struct node *node, struct block *yes,
                     struct block *no) {
    if (node->kind == NODE_UNARY && node->op == OP_NOT) {
        lower_condition(lowering, node->left, no, yes);
    } else if (node->kind == NODE_BINARY && (node->op == OP_AND || node->op == OP_OR)) {
        struct block *second = new_block(lowering);
        lower_condition(lowering, node->left, node->op == OP_AND ? second : yes,
                        node->op == OP_AND ? no : second);
        lowering->activation->branch_depth++;
        if (continue_at(lowering, second))
            lower_condition(lowering, node->right, yes, no);
        lowering->activation->branch_depth--;
    } else if (compares(node)) {
        struct operand *values = lower_compared(lowering, node);
        branch(lowering, operations[node->op], values[0], values[1], yes, no);
    } else {
        branch(lowering, NOT_EQUAL, lower_value(lowering, node), constant(0), yes, no);
    }
}

static struct operand lower_binary(struct lowering *lowering, const struct node *node) {
    if (node->op == OP_AND || node->op == OP_OR)
        return lower_choice(lowering, node, NULL, NULL);
    if (node->op == OP_MATCH || node->op == OP_NOT_MATCH)
        return compute(lowering, XOR, lower_match(lowering, node), constant(node->op == OP_NOT_MATCH));
    struct operand *values =
        compares(node) ? lower_compared(lowering, node) : lower_values(lowering, node->child, 2, false);
    check_divisor(lowering, node, values[1]);
    return lower_arithmetic(lowering, node, values[0], values[1]);
}

static struct operand lower_unary(struct lowering *lowering, const struct node *node) {
    struct operand value = lower_value(lowering, node->left);
    switch (node->op) {
    case OP_NEGATE:
        return compute(lowering, SUBTRACT, constant(0), value);
    case OP_NOT:
        return compute(lowering, EQUAL, value, constant(0));
    case OP_COMPLEMENT:
        return compute(lowering, XOR, value, constant(-1));
    default:
        return value;
    }
}

struct operand lower_value(struct lowering *lowering, const struct node *node) {
    if (!lowering->block)
        return constant(0);
    if (makes_text(node))
        return lower_new_text(lowering, node);
    switch (node->kind) {
    case NODE_NUMBER:
        return constant(node->number);
    case NODE_STRING:
        return lower_literal(lowering, node->text);
    case NODE_NAME:
        return read_variable(lowering, node);
    case NODE_INDEX:
        return is_histogram(node->left) ? lower_bucket(lowering, node) : read_variable(lowering, node);
    case NODE_UNARY:
        return lower_unary(lowering, node);
    case NODE_BINARY:
        return lower_binary(lowering, node);
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        return lower_assignment(lowering, node);
    case NODE_CONDITIONAL:
        return lower_choice(lowering, node->condition, node->then, node->otherwise);
    case NODE_IN:
        return lower_membership(lowering, node);
    case NODE_CALL:
        return node->meaning->function ? lower_call(lowering, node, (struct operand){0})
                                       : lower_builtin(lowering, node);
    default:
        refuse(lowering, node->location,
               arena_printf(lowering->arena, "this embedded C cannot run on BPF; %s", node->meaning->advice));
    }
}
