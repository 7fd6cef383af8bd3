/* What the running kernel does about preemption while a program runs. */
#pragma once

#include "compiler/target/target.h"

bool kernel_preempts_tracepoints(struct target *target);
