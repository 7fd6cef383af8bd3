#include "runtime/session/target_set.h"

#include "runtime/kernel/processes.h"
#include "runtime/lib/lib.h"

void fill_target_set(const struct program *program, const struct options *options) {
    if (!program->target_set || !options->target_pid)
        return;
    struct arena scratch = {0};
    pid_list members = find_descendants(&scratch, &options->target_pids);
    vector_each (pid, &members)
        pid_set_change(program->interpreter_slot, program->target_set, (word)*pid, true);
    arena_free(&scratch);
}

void warn_of_ignored_targets(struct diagnostics *diagnostics, const struct program *program,
                             const struct options *options) {
    if (options->target_pids.count > 1 && !program->target_set)
        report_warning(diagnostics, (struct location){0},
                       "-x names %zu processes, and target() is only the oldest, %d; "
                       "target_set_pid(pid()) is true in all of them",
                       options->target_pids.count, options->target_pid);
}
