/* Recognizes the sequences of instructions that compilers and linkers write, and those that the kernel cannot
 * probe. Unless said otherwise, each function looks at the instruction that the cursor has just decoded. */
#pragma once

#include "compiler/arch/decoder.h"

/* Whether a uprobe on the instruction is safe. The kernel refuses some instructions, and does so silently in
 * a process that starts after the attach. On others a uprobe would corrupt the program or make it loop for
 * ever. The cursor should also cover the code before the instruction. */
bool suits_uprobe(const struct cursor *cursor);

/* Whether the instruction only fills a vector register with copies of a value. A probe after it then sees
 * the same arguments as one before it. */
bool is_broadcast(const struct cursor *cursor);

/* Whether a uprobe would overwrite the function's data, on a kernel that turns probes into calls. The cursor
 * covers the function if `is_function`, and else only the instruction. */
bool uprobe_call_overwrites_stack(const struct cursor *cursor, bool is_function);

/* Whether a kprobe may have patched the code. The cursor has not decoded anything yet. */
bool may_hold_kprobe(struct cursor code);

/* Whether the instruction starts a function's prologue, and so cannot be the start of a loop. */
bool starts_prologue(const struct cursor *cursor);

/* The offsets in a runtime.g of the limits that Go's prologues compare the stack pointer with. */
enum {
    GO_FIRST_GUARD = 16,
    GO_SECOND_GUARD = 24
};

/* If Go's comparison with one of those limits starts here, returns the address after its jump, and otherwise
 * 0. */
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

/* Reads the offset from the code of a function, such as __errno_location, that only returns the address of a
 * thread-local variable. The cursor has not decoded anything yet. Fails for any other code. */
bool find_thread_local_offset(struct cursor function, struct thread_local_offset *offset);
