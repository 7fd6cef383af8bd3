/* Lowers statements. */
#include "compiler/lower/lowering.h"

static void lower_branch(struct lowering *lowering, const struct node *statement, bool is_certain) {
    lowering->activation->branch_depth += !is_certain;
    if (statement)
        lower_statement(lowering, statement);
    lowering->activation->branch_depth -= !is_certain;
}

static void lower_if(struct lowering *lowering, const struct node *node) {
    struct block *then = new_block(lowering);
    struct block *otherwise = new_block(lowering);
    struct block *done = new_block(lowering);
    size_t top = lowering->buffers_top;
    lower_condition(lowering, node->condition, then, otherwise);
    lowering->buffers_top = top;
    continue_at(lowering, then);
    lower_branch(lowering, node->then, !otherwise->is_reached);
    jump(lowering, done);
    continue_at(lowering, otherwise);
    lower_branch(lowering, node->otherwise, !then->is_reached);
    continue_at(lowering, done);
}

void lower_loop_body(struct lowering *lowering, const struct node *body, struct block *on_break,
                     struct block *on_continue) {
    struct activation *activation = lowering->activation;
    struct block *outer_break = activation->on_break;
    struct block *outer_continue = activation->on_continue;
    activation->on_break = on_break;
    activation->on_continue = on_continue;
    lower_branch(lowering, body, false);
    activation->on_break = outer_break;
    activation->on_continue = outer_continue;
}

static void lower_for(struct lowering *lowering, const struct node *node) {
    struct block *head = new_block(lowering);
    struct block *body = new_block(lowering);
    struct block *step = new_block(lowering);
    struct block *done = new_block(lowering);
    if (node->start)
        lower_value(lowering, node->start);
    lowering->activation->branch_depth++;
    continue_at(lowering, head);
    if (node->condition)
        lower_condition(lowering, node->condition, body, done);
    continue_at(lowering, body);
    charge_action(lowering, node->location);
    lower_loop_body(lowering, node->body, done, step);
    if (continue_at(lowering, step) && node->step)
        lower_value(lowering, node->step);
    jump(lowering, head);
    lowering->activation->branch_depth--;
    continue_at(lowering, done);
}

static void lower_try(struct lowering *lowering, const struct node *node) {
    struct catcher outer = lowering->catcher;
    struct block *recovery = new_block(lowering);
    struct block *done = new_block(lowering);
    lowering->catcher = (struct catcher){recovery, !node->message};
    lowering->activation->try_depth++;
    lower_branch(lowering, node->attempt, false);
    lowering->activation->try_depth--;
    lowering->catcher = outer;
    jump(lowering, done);
    if (continue_at(lowering, recovery) && node->message) {
        struct buffer buffer = new_string_buffer(lowering, string_limit(lowering));
        struct operand text = buffer_ref(lowering, buffer);
        store(lowering, text, offsetof(struct string, length), constant(0));
        RUN(lowering, format_fault, sink_at(lowering, text, buffer.capacity));
        assign_variable(lowering, variable_of(node->message), text);
    }
    lower_branch(lowering, node->recovery, false);
    continue_at(lowering, done);
}

static void lower_block(struct lowering *lowering, const struct node *node) {
    bool has_tried = false;
    for (size_t i = 0; i < node->list.count; i++) {
        has_tried = has_tried || try_later_reads(lowering, node->list.items + i, node->list.count - i);
        lower_statement(lowering, node->list.items[i]);
    }
}

void lower_return(struct lowering *lowering, const struct node *result) {
    struct activation *activation = lowering->activation;
    struct operand value = constant(0);
    if (!activation->sink.kind)
        value =
            result ? lower_value(lowering, result) : initial_value(lowering, &activation->function->result);
    else if (result && activation->try_depth) /* an error half way must not leave text in the sink */
        RUN(lowering, string_append, activation->sink, lower_value(lowering, result));
    else if (result)
        append_text(lowering, result, activation->sink);
    vector_push(lowering->arena, &activation->returns, leave_with(lowering, value));
}

void lower_statement(struct lowering *lowering, const struct node *node) {
    if (!lowering->block)
        return;
    watch_statement(lowering, node);
    size_t top = lowering->buffers_top;
    switch (node->kind) {
    case NODE_BLOCK:
        lower_block(lowering, node);
        break;
    case NODE_IF:
        lower_if(lowering, node);
        break;
    case NODE_FOR:
        lower_for(lowering, node);
        break;
    case NODE_FOREACH:
        lower_foreach(lowering, node);
        break;
    case NODE_BREAK:
        jump(lowering, lowering->activation->on_break);
        break;
    case NODE_CONTINUE:
        jump(lowering, lowering->activation->on_continue);
        break;
    case NODE_NEXT:
        jump(lowering, lowering->finish);
        break;
    case NODE_RETURN:
        lower_return(lowering, node->left);
        break;
    case NODE_DELETE:
        lower_delete(lowering, node->left);
        break;
    case NODE_TRY:
        lower_try(lowering, node);
        break;
    default:
        if (node->left->type != TYPE_STATISTIC)
            lower_value(lowering, node->left);
        break;
    }
    lowering->buffers_top = top;
}
