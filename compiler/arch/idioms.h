/* Recognizes the sequences of instructions that compilers and linkers write, and those that the kernel cannot
 * probe. Unless said otherwise, each function looks at the instruction that the cursor has just decoded. */
#pragma once

#include "compiler/arch/decoder.h"

/* The kernel refuses some instructions, without a word in a process that starts later. On others a uprobe
 * would corrupt the program or make it spin. The cursor should cover the code before the instruction too. */
bool suits_uprobe(const struct cursor *cursor);

/* Whether a uprobe would overwrite the function's data, on a kernel that turns probes into calls. The cursor
 * covers the function if `is_function`, and else only the instruction. */
bool uprobe_call_overwrites_stack(const struct cursor *cursor, bool is_function);

/* Whether a kprobe may have patched the code, which the cursor stands before. */
bool may_hold_kprobe(struct cursor code);

/* Such an instruction sets up a frame, so no loop starts with it. */
bool starts_prologue(const struct cursor *cursor);

/* Where a runtime.g has the limits that Go's prologues compare the stack pointer with. */
enum {
    GO_FIRST_GUARD = 16,
    GO_SECOND_GUARD = 24
};

/* If Go's comparison with one of those limits starts here, the address behind its jump. Otherwise 0. */
uint64_t end_of_go_stack_check(const struct cursor *cursor);

/* If a stub of the procedure linkage table starts here, the address of the pointer that it jumps through.
 * Otherwise 0. */
uint64_t pointer_of_linkage_stub(const struct cursor *cursor);

/* A thread-local variable's offset from the thread pointer is a constant in a static program. In a library it
 * is a word that the dynamic linker fills in. */
struct thread_local_offset {
    int64_t constant;
    uint64_t address; /* of that word, or 0 */
};

/* Takes a cursor that stands before a function, such as __errno_location, which only returns the address of a
 * thread-local variable. Fails if the code is anything else. */
bool find_thread_local_offset(struct cursor function, struct thread_local_offset *offset);
