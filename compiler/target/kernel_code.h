/* The running kernel's machine code, as it is without the patches of kprobes. */
#pragma once

#include "compiler/target/split_functions.h"

/* Fills in all but the symbol and the address. Returns NULL, or why the code cannot be read. */
const char *read_kernel_code(struct image *image, struct function_code *code);
