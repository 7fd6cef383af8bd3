/* Generates the functions of BPF programs from the IR. They are linked later, once the heap's size is
 * known. */
#pragma once

#include "compiler/bpf/link.h"
#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

struct unlinked_program {
    struct bytecode *bytecode;
    generated_function_list functions; /* the first is the entry */
    size_t record_entry;               /* the entry of bytecode.for_record, or 0 */
    VECTOR(struct runner {
        const struct lock_group *group;
        size_t function; /* runs the hits that were deferred to the group's lock; 0 if none */
    }) runners;
};

typedef VECTOR(struct unlinked_program) unlinked_program_list;
typedef VECTOR(const struct ir_handler *) ir_handler_list;

struct unlinked_program new_program(struct arena *arena, enum event_kind kind, struct location location);
/* Adds an empty function, and returns its index among the program's functions. */
size_t add_generated_function(struct arena *arena, struct unlinked_program *program, const char *name,
                              unsigned arity, bool is_global);

/* Stops with an error that states the limit. `unit` is what was counted, in the plural. */
_Noreturn void refuse_large_handler(struct diagnostics *diagnostics, struct location location,
                                    const char *unit, size_t count, size_t limit);

/* Adds the handler's functions to the program, and returns the index of the function to call. That function
 * takes the context, and also the site if the handler is for system calls. */
size_t generate_handler(struct plan *plan, const struct ir_handler *ir, struct unlinked_program *program);

/* The refs of the tables in which sys_enter leaves information for sys_exit (see syscalls.c). A ref is 0 if
 * no handler needs that table. */
struct syscall_notes {
    word entered_threads, exec_calls;
};

/* Generates a program for sys_enter or sys_exit, which runs the handlers that probe the current call, in
 * order. `returns` lists return handlers: when a thread enters one of their calls, the program sets its bit
 * in `entered_threads`. */
void generate_syscall_dispatch(struct plan *plan, ir_handler_list handlers, ir_handler_list returns,
                               struct syscall_notes notes, struct unlinked_program *program);
bool needs_entered_threads(const struct handler *handler);
struct syscall_notes add_syscall_notes(struct plan *plan, ir_handler_list exits);
/* Makes program.string_pager, which pages in the string arguments of system calls, if any of these sys_enter
 * handlers may read such a string. */
void add_string_pager(struct plan *plan, ir_handler_list entries, unlinked_program_list *programs);

/* Adds the uprobes that correct USDT semaphores, for the files that need that (semaphores.c). These hooks
 * must be listed last, so that they are armed first. */
void add_semaphore_hooks(struct plan *plan, unlinked_program_list *programs);

/* Generates program.routine_caller, through which user space runs the routines in `is_called` in the
 * kernel. */
void generate_routine_caller(struct arena *arena, const bool is_called[ROUTINE_COUNT],
                             struct unlinked_program *program);
