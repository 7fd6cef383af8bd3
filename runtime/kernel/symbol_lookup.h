/* Asks the kernel for a symbol by name. That takes microseconds, where reading /proc/kallsyms takes tens of
 * milliseconds. */
#pragma once

#include "compiler/target/target.h"

struct symbol_answer {
    uint64_t address; /* 0 if the kernel lacks the symbol, or hides it, or could not be asked */
    uint64_t first_word;
};

struct symbol_answer look_up_symbol(struct target *target, const char *name);
/* For options.look_up_address. */
uint64_t look_up_address(struct target *target, const char *name);
