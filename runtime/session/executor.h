/* Runs the handlers that the session fires itself: in the interpreter, or as BPF programs on demand. */
#pragma once

#include "runtime/interp/interp.h"
#include "runtime/load/load.h"

struct executor {
    struct interpreter interpreter;
    struct diagnostics *diagnostics;
    VECTOR(struct loaded_bytecode) loaded;
};

/* Loads what the handlers need. The executor must not move. Returns false after reporting a failure. */
bool executor_open(struct executor *executor, struct arena *arena, struct diagnostics *diagnostics,
                   const struct program *program, const struct maps *maps, int verbosity);
/* Also accepts a zeroed executor, or one that failed to open. */
void executor_close(struct executor *executor);

/* Returns false if the handler did nothing because its lock was taken, and should be run again. */
bool executor_run(struct executor *executor, const struct hook *hook);
