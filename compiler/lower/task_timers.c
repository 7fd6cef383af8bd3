/* Gives each site of a task timer its schedule, and ends a hit at once if the timer is not due yet. */
#include "compiler/abi/task_timer.h"
#include "compiler/lower/lowering.h"

void await_tick(struct lowering *lowering) {
    const expansion_list *sites = &lowering->source->sites;
    if (handler_event(lowering->source)->kind != EVENT_TASK_TIMER)
        return;
    struct task_timer *timers = arena_array(lowering->arena, struct task_timer, sites->count);
    word first = heap_add_data(&lowering->plan->heap, timers, sites->count * sizeof *timers);
    for (size_t i = 0; i < sites->count; i++) {
        struct event *event = &sites->items[i].site->event;
        timers[i] =
            (struct task_timer){.period_ns = event->timer.period_ns, .jitter_ns = event->timer.jitter_ns};
        event->timer.schedule = first + i * sizeof *timers;
    }
    struct operand site = emit_value(lowering, (struct instruction){.opcode = IR_SITE});
    struct operand schedule =
        add(lowering, compute(lowering, MULTIPLY, site, constant(sizeof *timers)), (int64_t)first);
    jump_if(lowering, EQUAL, ASK(lowering, take_tick, schedule), constant(0), lowering->finish);
}
