/* Chooses the timers that must run in the kernel.
 *
 * Timers normally run in tapster's own thread, where a report can take as long as it needs. But SystemTap
 * runs a timer in the task that it interrupts, and scripts use that to sample the system. So a timer that
 * asks about the current task, as with execname(), becomes a kernel event (compiler/abi/task_timer.h). */
#include "compiler/arch/machine.h"
#include "compiler/sema/sema.h"

void choose_task_timers(struct sema *sema) {
    vector_each (item, &sema->model->handlers) {
        struct handler *handler = *item;
        unsigned traits = handler->function->effects.traits;
        if (handler_event(handler)->kind != EVENT_TIMER || !(traits & TRAIT_ASKS_ABOUT_TASK))
            continue;
        if (traits & TRAIT_NEEDS_USER_SPACE)
            sema_fail(sema, handler->function->location, "move one of the two to a timer of its own",
                      "this timer asks about the interrupted task, but also calls a function that works only "
                      "in user space");
        vector_each (expansion, &handler->sites) {
            expansion->site->event.kind = EVENT_TASK_TIMER;
            expansion->site->event.context_words = REGISTER_WORDS;
        }
    }
}
