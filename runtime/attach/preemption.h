/* What the running kernel does about preemption while a program runs. */
#pragma once

#include "compiler/target/target.h"

/* Returns true if the answer cannot be found. For options.may_preempt. */
bool scheduler_may_preempt(void);
bool kernel_preempts_tracepoints(struct target *target);
