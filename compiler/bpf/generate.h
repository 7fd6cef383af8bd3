/* From IR to the functions of BPF programs. They are linked once the heap's size is known. */
#pragma once

#include "compiler/bpf/link.h"
#include "compiler/ir/ir.h"
#include "compiler/plan/plan.h"

struct unlinked_program {
    struct bytecode *bytecode;
    generated_function_list functions;
    VECTOR(struct runner {
        const struct lock_group *group;
        size_t function; /* that runs the hits deferred to its lock, or 0 */
    }) runners;
};

typedef VECTOR(struct unlinked_program) unlinked_program_list;
typedef VECTOR(const struct ir_handler *) ir_handler_list;

struct unlinked_program new_program(struct arena *arena, enum event_kind kind, struct location location);
/* Returns its index among the program's functions. */
size_t add_generated_function(struct arena *arena, struct unlinked_program *program, const char *name,
                              unsigned arity, bool is_global);

/* Stops with an error that states the limit. `unit` is what was counted, in the plural. */
_Noreturn void refuse_large_handler(struct diagnostics *diagnostics, struct location location,
                                    const char *unit, size_t count, size_t limit);

/* Adds the handler's functions and returns the index of the one to call, with the context. A system call's
 * handler also takes its site. */
size_t generate_handler(struct plan *plan, const struct ir_handler *ir, struct unlinked_program *program);

/* What entries of system calls note for their returns (see syscalls.c): refs, or 0 where none needs it. */
struct syscall_notes {
    word entered_threads, exec_calls;
};

/* Makes the entry of a program for sys_enter or sys_exit, which runs those handlers whose call it is, in
 * order. Entries of the calls of `returns` are noted in `entered_threads`. */
void generate_syscall_dispatch(struct plan *plan, ir_handler_list handlers, ir_handler_list returns,
                               struct syscall_notes notes, struct unlinked_program *program);
bool needs_entered_threads(const struct handler *handler);
struct syscall_notes add_syscall_notes(struct plan *plan, ir_handler_list exits);
/* Makes program.string_pager, if any of these handlers of entries may read a string of its call. */
void add_string_pager(struct plan *plan, ir_handler_list entries, unlinked_program_list *programs);

/* Adds the uprobes that correct semaphores where a file needs it. They must be listed last, which arms them
 * first. */
void add_semaphore_hooks(struct plan *plan, unlinked_program_list *programs);

/* Makes program.routine_caller for the routines that are marked. */
void generate_routine_caller(struct arena *arena, const bool is_called[ROUTINE_COUNT],
                             struct unlinked_program *program);
