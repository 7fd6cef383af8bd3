#include "runtime/kernel/priority.h"

#include <sched.h>

enum {
    UNCHANGED = -1
};

int hold_cpu(void) {
    int policy = sched_getscheduler(0);
    if (policy != SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE)
        return UNCHANGED;
    return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0 ? policy
                                                                                              : UNCHANGED;
}

void release_cpu(int policy) {
    if (policy != UNCHANGED)
        sched_setscheduler(0, policy, &(struct sched_param){0});
}
