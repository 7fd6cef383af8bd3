/* Runs a handler's IR in user space, on the heap that runtime/lib's `heap_base` points to. */
#pragma once

#include "compiler/abi/program.h"
#include "runtime/lib/kernel_caller.h"

struct interpreter {
    const struct program *program;
    struct kernel_caller kernel;
    const word *context; /* what __context(n) reads, if the event has any */
};

/* Output and errors leave as a kernel handler's do: through record_send and report_fault. */
void interpret(const struct interpreter *interpreter, const struct ir_handler *handler, unsigned site);
