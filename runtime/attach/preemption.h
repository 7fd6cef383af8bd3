/* What the running kernel does about preemption while a program runs. */
#pragma once

#include "compiler/target/target.h"

bool kernel_preempts_tracepoints(struct target *target);

/* The offset of a member in bytes, or -1 if the kernel has none. */
int kernel_member_position(struct target *target, const char *structure, const char *name);
