#include "runtime/visit/visit.h"

#include "runtime/containers/cgroups.h"
#include "runtime/kernel/processes.h"
#include "runtime/lib/lib.h"

#include <errno.h>
#include <unistd.h>

typedef VECTOR(const struct hook *) visiting_hooks;

static void run_hooks(const struct visit *visit, const visiting_hooks *hooks, struct visited_thread *thread) {
    vector_each (hook, hooks) {
        int key = (*hook)->event.syscall.key;
        bool fires = key == EVERY_SYSCALL || (key != NO_SYSCALL && key == thread->syscall_key);
        if (fires && visit->should_go_on(visit->services.data))
            interpret(&thread->interpreter, (*hook)->interpreted, (*hook)->site);
    }
}

static bool is_wanted(const struct visit *visit, int pid) {
    word targets = visit->services.interpreter->program->target_set;
    if (pid == getpid() || pid == visit->ignored_pid)
        return false;
    return !traces_target_family(visit->options) ||
           *HEAP(word, targets + pid / 64 * sizeof(word)) >> pid % 64 & 1;
}

static int visit_process(const struct visit *visit, const visiting_hooks *hooks,
                         struct visited_thread *thread, int pid) {
    struct arena scratch = {0};
    pid_list threads = list_threads(&scratch, pid);
    int error = 0;
    for (size_t i = 0; !error && i < threads.count && visit->should_go_on(visit->services.data); i++) {
        error = thread_enter(thread, pid, threads.items[i]);
        if (!error)
            run_hooks(visit, hooks, thread);
        else if (error == -ESRCH)
            error = 0;
    }
    arena_free(&scratch);
    return error;
}

int visit_threads(const struct visit *visit) {
    struct arena scratch = {0};
    visiting_hooks hooks = {0};
    vector_each (hook, &visit->services.interpreter->program->hooks)
        if (hook->event.kind == visit->kind)
            vector_push(&scratch, &hooks, hook);
    if (!hooks.count)
        return 0;

    struct visited_thread *thread = arena_new(&scratch, struct visited_thread);
    int error = thread_open(thread, &visit->services);
    pid_list processes = list_processes(&scratch);
    /* The list must hold at least tapster itself. */
    if (!error && !processes.count)
        error = -ENOENT;
    if (visit->options->cgroup.id)
        processes = cgroup_processes(&scratch, visit->options->cgroup.directory);
    vector_each (pid, &processes)
        if (!error && is_wanted(visit, *pid))
            error = visit_process(visit, &hooks, thread, *pid);
    if (thread->memory_obstacle)
        report_warning(visit->diagnostics, (struct location){0}, "cannot read the memory of process %d: %s",
                       thread->obstructed_process, thread->memory_obstacle);
    thread_close(thread);
    arena_free(&scratch);
    return error;
}
