/* Finds the goroutine's stack again from the scheduler's, to which runtime.systemstack and runtime.asmcgocall
 * switch. Newer releases of Go keep the chain of frame pointers intact there, but 1.20 and older do not. This
 * header is also compiled for BPF. */
#pragma once

#include "compiler/abi/unwind.h"

enum go_switch {
    GO_SWITCH_NONE,
    GO_SWITCH_SYSTEMSTACK,
    GO_SWITCH_CGO_CALL,
};

/* Offsets in the runtime's g and m, from Go 1.18 to 1.20. */
enum {
    GOROUTINE_STACK_START = 0,
    GOROUTINE_STACK_END = 8,
    GOROUTINE_THREAD = 48,
    GOROUTINE_SAVED_SP = 56,
    THREAD_GOROUTINE = 192,
};

UNWINDER bool is_on_stack_of(word goroutine, word sp, stack_reader *read, const void *memory) {
    return sp >= read(memory, goroutine + GOROUTINE_STACK_START) &&
           sp < read(memory, goroutine + GOROUTINE_STACK_END);
}

/* Returns the stack pointer that the function had before it switched, or 0 if the runtime's structures are
 * not as expected. `current` is the register that holds the running g. asmcgocall calls C, which may change
 * that register, so it saves the goroutine and the depth of its stack at the two given addresses. */
UNWINDER word sp_before_switch(enum go_switch kind, word sp, word current, word saved_goroutine,
                               word saved_depth, stack_reader *read, const void *memory) {
    word goroutine, before;
    if (kind == GO_SWITCH_CGO_CALL) {
        goroutine = read(memory, saved_goroutine);
        before = read(memory, goroutine + GOROUTINE_STACK_END) - read(memory, saved_depth);
    } else {
        word thread = read(memory, current + GOROUTINE_THREAD);
        goroutine = read(memory, thread + THREAD_GOROUTINE);
        if (read(memory, goroutine + GOROUTINE_THREAD) != thread)
            return 0;
        before =
            is_on_stack_of(goroutine, sp, read, memory) ? sp : read(memory, goroutine + GOROUTINE_SAVED_SP);
    }
    return is_on_stack_of(goroutine, before, read, memory) ? before : 0;
}
