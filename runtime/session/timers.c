#include "runtime/session/timers.h"

#include "runtime/kernel/clock.h"

#include <stdlib.h>

/* Late ticks are made up for, unless they are later than this. */
#define LONGEST_LAG_NS (250 * NS_PER_MS)

static int64_t next_interval(const struct event *event) {
    uint64_t interval = event->timer.period_ns;
    uint64_t jitter = event->timer.jitter_ns;
    if (jitter) {
        uint64_t random;
        arc4random_buf(&random, sizeof(random));
        interval += random % (2 * jitter + 1) - jitter;
    }
    return (int64_t)interval;
}

void timers_start(struct timers *timers, struct arena *arena, const struct program *program, int64_t now_ns) {
    vector_each (hook, &program->hooks)
        if (hook->event.kind == EVENT_TIMER)
            vector_push(arena, &timers->list, (struct timer){hook, now_ns + next_interval(&hook->event)});
}

static struct timer *earliest_timer(const struct timers *timers) {
    struct timer *earliest = NULL;
    vector_each (timer, &timers->list)
        if (!earliest || timer->due_ns < earliest->due_ns)
            earliest = timer;
    return earliest;
}

int64_t timers_next_due(const struct timers *timers) {
    const struct timer *timer = earliest_timer(timers);
    return timer ? timer->due_ns : INT64_MAX;
}

const struct hook *timers_take_due(struct timers *timers, int64_t now_ns) {
    struct timer *timer = earliest_timer(timers);
    if (!timer || timer->due_ns > now_ns)
        return NULL;

    int64_t lag = now_ns - timer->due_ns;
    if (lag > LONGEST_LAG_NS) {
        int64_t period = (int64_t)timer->hook->event.timer.period_ns;
        timers->missed += lag / period;
        timer->due_ns += lag / period * period;
    }
    timer->due_ns += next_interval(&timer->hook->event);
    return timer->hook;
}
