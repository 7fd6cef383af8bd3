/* How user space runs the routines that exist only as BPF. */
#pragma once

#include "compiler/abi/routine.h"

struct kernel_caller {
    /* Runs a ROUTINE_KERNEL_ONLY routine, by program->routine_caller, and returns what it returns. */
    word (*call)(void *data, enum routine_id routine, const word arguments[5]);
    void *data;
};
