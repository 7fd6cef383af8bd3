/* What the routines that walk an interpreter's stack have in common (compiler/abi/languages.h).
 *
 * Each language has two functions. The first finds the current thread's innermost frame, and sets `frame` and
 * `end_frame` in struct language_work. The second describes that frame, moves to its caller, and returns an
 * enum walk_step. Each uses at most two call frames. */
#pragma once

#include "runtime/lib/stack_work.h"

word start_python_walk(word slot);
word next_python_frame(word slot);

#ifndef __bpf__
/* Reads the memory of the visited thread. Defined in runtime/symbols/routines.c. */
bool read_visited_memory(void *to, word address, word size);
#endif

INLINE struct language_work *language_work(word slot) {
    return &stack_work(slot)->language;
}

/* If the memory cannot be read, this gives zeroes and returns false. */
INLINE bool copy_from_process(void *to, word address, word size) {
#ifdef __bpf__
    return !bpf_probe_read_user(to, size, (const void *)address);
#else
    return read_visited_memory(to, address, size);
#endif
}

/* These give 0 for memory that cannot be read. The walks check what they find, and so need no other test. */
INLINE word process_word(word address) {
    word value;
    copy_from_process(&value, address, sizeof value);
    return value;
}

INLINE int32_t process_int(word address) {
    int32_t value;
    copy_from_process(&value, address, sizeof value);
    return value;
}

/* process_word as a stack_reader. */
INLINE word read_process_word(const void *unused, word address) {
    (void)unused;
    return process_word(address);
}
