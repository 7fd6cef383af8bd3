/* Addresses and the user stack of a visited thread, for handlers that run in the interpreter.
 *
 * The thread's mappings are found by the same BPF routines as for any other handler. Those report each new
 * mapping through the ring, so the ring is drained after each call and the file is read at once. */
#include "runtime/symbols/visited.h"

#include "runtime/lib/stack_work.h"
#include "runtime/lib/unwind_rule.h"
#include "runtime/symbols/inside.h"

#include <string.h>

void symbols_visit(struct symbols *symbols, const struct visited_task *task) {
    symbols->visited = task;
}

/* Enters the task before every call, because draining the ring may open a file, which makes tapster itself
 * the routines' process. */
static word call_in_visited(struct symbols *symbols, enum routine_id routine, const word arguments[5],
                            struct user_mapping *mapping) {
    const struct visited_task *visited = symbols->visited;
    if (symbols->needs & NEED_USER_FILES)
        call_kernel(symbols, ROUTINE_enter_task, visited->task, visited->pid, visited->tgid);
    word result = symbols->kernel.call(symbols->kernel.data, routine, arguments);
    *mapping = stack_work(arguments[0])->mapping;
    visited->drain_ring(visited->data);
    return result;
}

word symbols_call_for_visited(struct symbols *symbols, enum routine_id routine, const word arguments[5]) {
    struct user_mapping mapping;
    word late_names = CONTROL->losses[LOSS_LATE_NAME];
    word result = call_in_visited(symbols, routine, arguments, &mapping);
    if (CONTROL->losses[LOSS_LATE_NAME] == late_names)
        return result;
    /* The routine lacked the tables of some files. Those have been read since, so try again. */
    CONTROL->losses[LOSS_LATE_NAME] = late_names;
    return call_in_visited(symbols, routine, arguments, &mapping);
}

static word find_in_visited(struct symbols *symbols, word address, struct user_mapping *mapping) {
    word slot = symbols->program->interpreter_slot;
    word file_address = call_in_visited(symbols, ROUTINE_file_address_of, (word[5]){slot, address}, mapping);
    if (!mapping->end)
        *mapping = (struct user_mapping){0};
    return file_address;
}

word symbols_locate_in_visited(struct symbols *symbols, word address) {
    struct user_mapping mapping;
    return find_in_visited(symbols, address, &mapping);
}

struct user_mapping symbols_visited_mapping(struct symbols *symbols, word address) {
    struct user_mapping mapping;
    find_in_visited(symbols, address, &mapping);
    return mapping;
}

void symbols_unwind_visited(struct symbols *symbols, const word arguments[5], const void *registers,
                            word (*read)(const void *memory, word address), const void *memory) {
    word slot = arguments[0], limit = arguments[1] % WITHOUT_SNAPSHOT, list = WORK_REF(slot, user);
    struct stack_work *work = stack_work(slot);
    struct unwind_cursor *cursor = &work->cursor;
    work->is_user_list_early = false;
    work->tails[LIST_USER].frame = 0;
    clear_list(list);
    *cursor = (struct unwind_cursor){.was_interrupted = true};
    memcpy(cursor->registers, registers, MAX_CONTEXT_WORDS * sizeof(word));
    if (arguments[2]) {
        cursor->registers[UNWIND_IP] = arguments[2];
        cursor->registers[UNWIND_SP] = arguments[3];
        cursor->registers[UNWIND_FP] = arguments[4];
    }
    struct user_mapping mapping;
    word file_address = find_in_visited(symbols, cursor_address(cursor), &mapping);
    if (!cursor->registers[UNWIND_IP] || !mapping.end)
        return;
    work->user_stacks++;
    if (!can_unwind(cursor->registers)) {
        push_frame(list, cursor->registers[UNWIND_IP]);
        return cut_list(list, LOSS_32BIT_STACK);
    }
    for (;;) {
        struct located_frame frame;
        enum step_outcome outcome = leave_frame(symbols, cursor, file_address, read, memory, &frame);
        push_frame(list, frame.address);
        if (outcome == STEP_AT_END)
            return;
        file_address = find_in_visited(symbols, cursor_address(cursor), &mapping);
        word displaced = file_address ? 0
                                      : symbols_call_for_visited(symbols, ROUTINE_displaced_return_address,
                                                                 (word[5]){slot});
        if (displaced) {
            cursor->registers[UNWIND_IP] = displaced;
            file_address = find_in_visited(symbols, displaced - 1, &mapping);
        }
        if (outcome == STEP_FAILED || !mapping.is_code)
            return cut_list(list, LOSS_BROKEN_STACK);
        if (list_at(list)->count >= limit)
            return cut_list(list, loss_at_limit(limit, MOST_USER_FRAMES));
    }
}
