/* Lowers run-time errors. Each is an edge to the innermost catch, or else to the block that reports the error
 * and ends the hit. */
#include "compiler/lower/lowering.h"

struct location reported_location(const struct lowering *lowering, struct location location) {
    return is_library_location(location) ? lowering->called_from : location;
}

void refuse(struct lowering *lowering, struct location location, const char *why) {
    fail_at(lowering->plan->diagnostics, reported_location(lowering, location), "%s", why);
}

void raise_fault(struct lowering *lowering, struct location location, const char *format,
                 struct operand detail) {
    if (lowering->block && !lowering->catcher.ignores_fault) {
        store(lowering, SLOT_FIELD(fault.location), 0,
              constant(add_fault_location(lowering->plan, reported_location(lowering, location))));
        store(lowering, SLOT_FIELD(fault.format), 0, literal(lowering, format));
        if (detail.kind)
            store(lowering, SLOT_FIELD(fault.detail), 0, detail);
    }
    jump(lowering, lowering->catcher.block);
}

void raise_if(struct lowering *lowering, enum operation comparison, struct operand a, struct operand b,
              struct location location, const char *format, struct operand detail) {
    struct block *failure = new_block(lowering);
    struct block *onward = new_block(lowering);
    branch(lowering, opposite(comparison), a, b, onward, failure);
    continue_at(lowering, failure);
    raise_fault(lowering, location, format, detail);
    continue_at(lowering, onward);
}

void raise_text(struct lowering *lowering, struct location location, struct operand text) {
    struct operand kept = {0};
    if (!lowering->catcher.ignores_fault) {
        kept = compute(lowering, ADD, load(lowering, CONTROL_FIELD(error_text_offset), 0), SLOT_FIELD(busy));
        RUN(lowering, string_assign, sink_at(lowering, kept, string_limit(lowering)), text);
    }
    raise_fault(lowering, location, "%s", kept);
}

/* Counts one iteration of a loop, or one recursive call, against MAXACTION. Loops in the built-in tapsets are
 * not counted, because they replace code that SystemTap runs in C without counting. */
void charge_action(struct lowering *lowering, struct location location) {
    if (is_built_in(location))
        return;
    struct operand left = in_register(lowering->actions_left);
    bool has_own_limit =
        !lowering->own_plan->is_kernel_event && lowering->plan->options->limits.MAXACTION_INTERRUPTIBLE;
    const char *message = has_own_limit ? "MAXACTION exceeded%;raise it with -DMAXACTION_INTERRUPTIBLE=N"
                                        : "MAXACTION exceeded%;raise it with -DMAXACTION=N";
    /* As in SystemTap, a handler cannot go on after this error. */
    struct catcher outer = lowering->catcher;
    lowering->catcher = (struct catcher){.block = lowering->uncaught};
    move(lowering, lowering->actions_left, add(lowering, left, -1));
    raise_if(lowering, LESS, left, constant(0), location, message, (struct operand){0});
    lowering->catcher = outer;
}
