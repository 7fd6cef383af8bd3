#include "runtime/session/executor.h"

#include "runtime/attach/attach.h"
#include "runtime/kernel/features.h"
#include "runtime/store/run_state.h"

#include <unistd.h>

struct loaded_bytecode {
    const struct bytecode *bytecode;
    int fd;
};

static int loaded_fd(const struct executor *executor, const struct bytecode *bytecode) {
    vector_each (loaded, &executor->loaded)
        if (loaded->bytecode == bytecode)
            return loaded->fd;
    return -1;
}

/* Returns the program's result, or 0 after failing the run. */
static uint32_t run_bytecode(struct executor *executor, const struct bytecode *bytecode, const word *context,
                             size_t context_words) {
    uint32_t result = 0;
    int error = run_on_demand(loaded_fd(executor, bytecode), context, context_words, &result);
    if (!error)
        return result;
    if (run_state() != STATE_FAILED)
        report_error(executor->diagnostics, bytecode->location, "cannot run a handler in the kernel: %s",
                     kernel_error_text(error));
    advance_run_state(STATE_FAILED);
    return 0;
}

static word call_in_kernel(void *data, enum routine_id routine, const word arguments[5]) {
    struct executor *executor = data;
    word result_ref = HEAP_CONTROL + offsetof(struct control, routine_result);
    word context[] = {routine,      arguments[0], arguments[1], arguments[2],
                      arguments[3], arguments[4], result_ref};
    run_bytecode(executor, executor->interpreter.program->routine_caller, context, COUNT_OF(context));
    return CONTROL->routine_result;
}

bool executor_open(struct executor *executor, struct arena *arena, struct diagnostics *diagnostics,
                   const struct program *program, const struct maps *maps, int verbosity) {
    *executor = (struct executor){
        .interpreter = {.program = program, .kernel = {call_in_kernel, executor}},
        .diagnostics = diagnostics,
    };
    VECTOR(const struct bytecode *) wanted = {0};
    vector_push(arena, &wanted, program->routine_caller);
    vector_each (hook, &program->hooks)
        if (event_traits[hook->event.kind].site_source == SITE_FROM_SESSION &&
            hook->event.kind != EVENT_NEVER)
            vector_push(arena, &wanted, hook->bytecode);

    const struct load_request request = {.type = BPF_PROG_TYPE_RAW_TRACEPOINT};
    vector_each (bytecode, &wanted) {
        if (!*bytecode || loaded_fd(executor, *bytecode) >= 0)
            continue;
        int fd = load_or_report(maps, *bytecode, &request, diagnostics, verbosity);
        if (fd < 0)
            return false;
        vector_push(arena, &executor->loaded, (struct loaded_bytecode){*bytecode, fd});
    }
    return true;
}

void executor_close(struct executor *executor) {
    vector_each (loaded, &executor->loaded)
        close(loaded->fd);
    executor->loaded.count = 0;
}

bool executor_run(struct executor *executor, const struct hook *hook) {
    word site = hook->site;
    if (!hook->interpreted)
        return run_bytecode(executor, hook->bytecode, &site, 1) == 0;
    interpret(&executor->interpreter, hook->interpreted, hook->site);
    return true;
}
