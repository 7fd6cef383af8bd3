/* The command of -c. It is forked early, since its pid is target(), and held until every probe is armed. */
#pragma once

#include "compiler/base/diagnostics.h"

#include <sys/types.h>

/* A zeroed struct means that there is no command. */
struct child {
    pid_t pid;
    bool is_held;
    int gate_fd; /* the pipe on which it waits while it is held */
    bool has_ended;
    int wait_status;
};

/* The heap must be mapped already. Returns false after reporting why the command cannot run. */
bool child_fork(struct child *child, struct arena *arena, struct diagnostics *diagnostics,
                const char *command);
/* Lets the child run the command. The child itself moves the run to STATE_RUNNING, as its last step before
 * execve. */
void child_release(struct child *child);
/* Ends a child that was never released. */
void child_cancel(struct child *child);

/* Does not wait. */
bool child_has_ended(struct child *child);
/* If the command has ended and failed, warns of it and returns true. */
bool child_report_failure(const struct child *child, struct diagnostics *diagnostics);
