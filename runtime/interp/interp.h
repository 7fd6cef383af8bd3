/* Runs a handler's IR in user space, on the heap that runtime/lib's `heap_base` points to. */
#pragma once

#include "compiler/abi/program.h"
#include "compiler/abi/routine.h"

struct interpreter {
    const struct program *program;
    /* Runs a ROUTINE_KERNEL_ONLY routine, by program->routine_caller, and returns what it returns. */
    word (*call_in_kernel)(void *data, enum routine_id routine, const word arguments[5]);
    void *data;
};

/* Output and errors leave as a kernel handler's do: through record_send and report_fault. */
void interpret(const struct interpreter *interpreter, const struct ir_handler *handler, unsigned site);
