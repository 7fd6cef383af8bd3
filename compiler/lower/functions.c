/* Lowers the calls and bodies of script functions. */
#include "compiler/lower/lowering.h"

#include <sys/param.h>

enum {
    HEAVIEST_ONE_LINER = 60
};

const struct node *sole_result(const struct function *function) {
    const struct node *body = function->body;
    if (function->is_recursive || function->weight > HEAVIEST_ONE_LINER || body->kind != NODE_BLOCK ||
        body->list.count != 1)
        return NULL;
    return body->list.items[0]->kind == NODE_RETURN ? body->list.items[0]->left : NULL;
}

struct operand lower_body(struct lowering *lowering, struct activation activation,
                          const struct operand *arguments) {
    const struct function *function = activation.function;
    struct activation *outer = lowering->activation;
    activation.locals = arena_array(lowering->arena, struct local, function->locals.count);
    if (function == lowering->source->function)
        lowering->handler_locals = activation.locals;
    size_t outer_peak = lowering->buffers_peak;
    lowering->buffers_peak = lowering->buffers_top;
    lowering->activation = &activation;
    for (size_t i = 0; i < function->locals.count; i++) {
        const struct variable *variable = function->locals.items[i];
        struct operand value =
            i < function->parameter_count ? arguments[i] : initial_value(lowering, variable);
        if (variable->assignments) {
            activation.locals[i] = new_local(lowering, variable);
            move(lowering, activation.locals[i].number, value);
        } else {
            activation.locals[i].known = value;
        }
    }
    lower_statement(lowering, function->body);
    if (function == lowering->source->function)
        leave_prologues(lowering);
    lower_return(lowering, NULL);
    struct operand result = join_edges(lowering, activation.returns.items, activation.returns.count);
    /* A string result may lie in any buffer that the function used. */
    if (function->result.type == TYPE_STRING && !activation.sink.kind)
        lowering->buffers_top = lowering->buffers_peak;
    lowering->buffers_peak = MAX(outer_peak, lowering->buffers_peak);
    lowering->activation = outer;
    return result;
}

struct operand lower_call(struct lowering *lowering, const struct node *call, struct operand sink) {
    const struct function *function = call->meaning->function;
    size_t top = lowering->buffers_top;
    struct operand *arguments = lower_values(lowering, call->list.items, call->list.count,
                                             function->effects.traits & TRAIT_CHANGES_GLOBALS);
    if (!lowering->block)
        return constant(0);
    struct location outer = lowering->called_from;
    lowering->called_from = reported_location(lowering, call->location);
    struct activation inlined = {
        .function = function, .sink = sink, .gives_merged_key = is_merged_key(lowering, call)};
    struct operand result = is_inlined(lowering, function) ? lower_body(lowering, inlined, arguments)
                                                           : call_subroutine(lowering, call, arguments);
    lowering->called_from = outer;
    if (function->result.type != TYPE_STRING || sink.kind)
        lowering->buffers_top = top;
    return result;
}
