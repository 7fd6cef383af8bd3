/* Reads the running kernel's machine code, with the patches of kprobes undone. */
#pragma once

#include "compiler/target/kernel.h"

/* One symbol's code. */
struct function_code {
    const char *symbol;
    uint64_t address, size;
    uint64_t padding; /* bytes before the address, which the kernel may also call */
    const uint8_t *bytes;
};

/* Given the symbol and the address, fills in the rest. Returns NULL, or why the code cannot be read. */
const char *read_kernel_code(struct image *image, struct function_code *code);

/* Whether the caller's code shows a call to the callee, which the compiler has therefore not inlined there.
 * It is false in case of doubt, as when the kernel hides its addresses. */
bool kernel_function_calls(struct target *target, const char *caller, const char *callee);
