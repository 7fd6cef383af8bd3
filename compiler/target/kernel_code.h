/* The running kernel's machine code, as it is without the patches of kprobes. */
#pragma once

#include "compiler/target/kernel.h"

/* One symbol's code. */
struct function_code {
    const char *symbol;
    uint64_t address, size;
    uint64_t padding; /* before the address; the kernel may send calls there */
    const uint8_t *bytes;
};

/* Fills in all but the symbol and the address. Returns NULL, or why the code cannot be read. */
const char *read_kernel_code(struct image *image, struct function_code *code);
