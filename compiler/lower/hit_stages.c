/* Makes a handler record which stages its hits reach, so that the runtime can explain a silent probe
 * (compiler/abi/watched_probe.h). */
#include "compiler/lower/lowering.h"
#include "compiler/plan/watched_probes.h"

/* Each record of HIT_ACTED costs the verifier a branch, so a very long handler records only its first
 * acts. */
enum {
    MOST_RECORDED_ACTS = 100
};

static void reach_stage(struct lowering *lowering, enum hit_stage stage) {
    emit(lowering, (struct instruction){
                       .opcode = IR_REACH_STAGE,
                       .immediate = stage,
                       .operands = {constant((int64_t)(lowering->watched->stages + stage))},
                   });
}

void start_watching(struct lowering *lowering) {
    const struct handler *handler = lowering->source;
    enum event_kind kind = handler_event(handler)->kind;
    /* The handler of a counter for @perf never runs. */
    if (!is_watched(handler) || (kind == EVENT_PERF && handler_event(handler)->perf.only_counts))
        return;
    lowering->watched = watch_handler(lowering->plan, handler);
    if ((kind == EVENT_UPROBE || kind == EVENT_URETPROBE) && !handler->entry)
        reach_stage(lowering, HIT_IN_ANY_PROCESS);
}

void leave_prologues(struct lowering *lowering) {
    if (lowering->watched && !lowering->has_left_prologues)
        reach_stage(lowering, HIT_FIRED);
    lowering->has_left_prologues = true;
}

void watch_statement(struct lowering *lowering, const struct node *statement) {
    const struct activation *activation = lowering->activation;
    if (statement->kind != NODE_BLOCK && !is_built_in(statement->location) &&
        activation->function == lowering->source->function && !activation->branch_depth)
        leave_prologues(lowering);
}

/* Records that the hit has changed a global or printed. What the library's prologues do is bookkeeping, and
 * does not count. For a timer, only output counts. */
static void note_acting(struct lowering *lowering, bool is_output) {
    if (!lowering->watched || !lowering->has_left_prologues || !lowering->block ||
        (!is_output && !lowering->own_plan->is_kernel_event))
        return;
    lowering->watched->can_act = true;
    if (lowering->recorded_acts++ < MOST_RECORDED_ACTS)
        reach_stage(lowering, HIT_ACTED);
    else
        lowering->watched->may_act_unseen = true;
}

void note_change(struct lowering *lowering) {
    note_action(lowering);
    note_acting(lowering, false);
}

void note_output(struct lowering *lowering) {
    note_acting(lowering, true);
}
