/* The kernel may preempt a uprobe's program. If the handler then holds a lock, the hits of other tasks on its
 * CPU have to be skipped, and those on other CPUs spin until it runs again. */
#include "compiler/plan/plan.h"
#include "compiler/target/kernel.h"

/* Until the verifier learnt which global functions may sleep, in Linux 6.15, it refused a call to any of them
 * while preemption was off. */
static bool allows_routines_without_preemption(struct target *target) {
    uint64_t offset;
    return kernel_member_offset(target, "bpf_subprog_info", "might_sleep", &offset);
}

/* The threads of a Go program share one shard for their @entry values. */
static bool shares_entry_values(const struct handler *handler) {
    const struct handler *exit = handler->entry ? handler : handler->exit;
    return exit && exit->sites.items[0].site->call_changes_thread;
}

void plan_preemption(struct plan *plan, const struct handler *handler) {
    struct handler_plan *own = &plan->handlers[handler->index];
    enum event_kind kind = handler_event(handler)->kind;
    struct target *target = plan->program->target;
    if ((kind != EVENT_UPROBE && kind != EVENT_URETPROBE) ||
        (own->locking == LOCKS_NOTHING && !shares_entry_values(handler)) || !plan->options->may_preempt ||
        !plan->options->may_preempt() || !allows_routines_without_preemption(target))
        return;
    own->preemption_off = btf_function_id(target_kernel(target), "bpf_preempt_disable");
    own->preemption_on = btf_function_id(target_kernel(target), "bpf_preempt_enable");
}
