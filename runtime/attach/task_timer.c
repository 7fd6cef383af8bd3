#include "runtime/attach/task_timer.h"

#include "compiler/abi/task_timer.h"
#include "runtime/attach/links.h"
#include "runtime/kernel/clock.h"
#include "runtime/lib/lib.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    SHORTEST_STEP_NS = 100000,
    STEPS_PER_JITTER = 4,
    MOST_STEPS_PER_PERIOD = 16,
    PATIENCE_NS = 100 * NS_PER_MS, /* for a tick that is overdue */
};

/* Returns the period of the perf event, which is fixed. For a randomized timer it is shorter than the
 * timer's, and the handler ignores ticks until one is due. */
static uint64_t step_ns(const struct event *event) {
    uint64_t period_ns = event->timer.period_ns, jitter_ns = event->timer.jitter_ns;
    return jitter_ns
               ? MAX(MAX(jitter_ns / STEPS_PER_JITTER, period_ns / MOST_STEPS_PER_PERIOD), SHORTEST_STEP_NS)
               : period_ns;
}

/* Returns the link. */
static int open_clock(const struct hook *hook, int program_fd) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = step_ns(&hook->event)};
    int event_fd = open_perf_event(&attributes, -1, sched_getcpu());
    if (event_fd < 0)
        return event_fd;
    int link_fd = open_perf_link(hook, program_fd, event_fd);
    close(event_fd); /* the link holds the event */
    return link_fd;
}

static int attach_task_timer(struct attachments *attachments, const struct hook *hook, int program_fd) {
    int error = keep_link(attachments, hook, open_clock(hook, program_fd));
    if (!error)
        vector_push(&attachments->arena, &attachments->task_timers,
                    (struct armed_timer){hook, program_fd, attachments->links.count - 1, 0});
    return error;
}

static volatile struct task_timer *schedule_of(const struct armed_timer *timer) {
    return HEAP(struct task_timer, timer->hook->event.timer.schedule);
}

/* Replaces the timer's event by one on the CPU that this thread runs on, which starts a whole new period. If
 * that fails, the old event stays. */
static void reopen(struct attachments *attachments, struct armed_timer *timer, uint64_t now_ns) {
    struct link *link = &attachments->links.items[timer->link];
    int fd = open_clock(timer->hook, timer->program_fd);
    timer->opened_ns = now_ns;
    if (fd < 0)
        return;
    close(link->fd);
    link->fd = fd;
}

void tend_task_timers(struct attachments *attachments) {
    vector_each (timer, &attachments->task_timers) {
        volatile struct task_timer *schedule = schedule_of(timer);
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), due_ns = schedule->due_ns;
        uint64_t latest_ns = MAX(due_ns, timer->opened_ns) + step_ns(&timer->hook->event) + PATIENCE_NS;
        if (!due_ns)
            schedule->due_ns = now_ns + schedule->period_ns;
        if (!due_ns || now_ns > latest_ns)
            reopen(attachments, timer, now_ns);
    }
}

uint64_t missed_task_ticks(const struct attachments *attachments) {
    uint64_t missed = 0;
    vector_each (timer, &attachments->task_timers)
        missed += schedule_of(timer)->missed;
    return missed;
}

const struct attacher task_timer_attacher = {
    .request.type = BPF_PROG_TYPE_PERF_EVENT,
    .attach = attach_task_timer,
};
