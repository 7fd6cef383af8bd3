/* Makes a visited thread the current process of the handlers that run in the interpreter. */
#pragma once

#include "compiler/abi/routine.h"
#include "compiler/abi/stacks.h"

struct symbols;

struct visited_task {
    word task, pid, tgid;
    void (*drain_ring)(void *data);
    void *data;
    bool (*read)(void *thread, void *to, word address, size_t size); /* from its memory */
    void *thread;
};

/* Makes user addresses refer to that task, until a call with NULL. `task` must stay valid until then. */
void symbols_visit(struct symbols *symbols, const struct visited_task *task);
/* Runs a routine in the kernel with that task as its process. */
word symbols_call_for_visited(struct symbols *symbols, enum routine_id routine, const word arguments[5]);
/* Does the work of the routine `locate` for the visited task. */
word symbols_locate_in_visited(struct symbols *symbols, word address);
/* The mapping that holds the address; all zeroes if there is none. */
struct user_mapping symbols_visited_mapping(struct symbols *symbols, word address);
/* Does the work of the routine unwind_user, from a struct pt_regs and a reader of the task's stack. */
void symbols_unwind_visited(struct symbols *symbols, const word arguments[5], const void *registers,
                            word (*read)(const void *memory, word address), const void *memory);
