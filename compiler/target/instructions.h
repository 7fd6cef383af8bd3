/* What can only be learnt from a program's machine code. */
#pragma once

#include "compiler/arch/decoder.h"
#include "compiler/target/executable.h"

typedef VECTOR(uint64_t) code_address_list;

/* A cursor that stands before that code. */
struct cursor cursor_over(struct image *image, uint64_t start, uint64_t size);

/* A probe in the middle of an instruction would corrupt the program. */
bool starts_instruction(struct image *image, uint64_t address);

/* Whether the kernel accepts a uprobe there, and the program survives it. */
bool can_probe_instruction(struct image *image, uint64_t address);

/* From Linux 6.18 the kernel may put a call in place of a probed nop. In a function that keeps
 * data below the stack pointer, the return address would overwrite that. */
bool probe_may_overwrite_stack(struct image *image, uint64_t address);

/* Whether no jump leaves or enters the code from the start of the function to the address. */
bool runs_once_for_each_call(struct image *image, const struct code_symbol *function, uint64_t address);

struct function_exits {
    code_address_list returns;
    bool may_leave_otherwise; /* by a jump to another function, or through code that cannot be decoded */
};

struct function_exits find_exits(struct image *image, const struct code_symbol *function);

/* A Go function starts by checking its stack, and starts again after growing it or being preempted there.
 * This is the first instruction that runs once for each call; registers are still as the caller set them. */
uint64_t after_go_stack_check(struct image *image, const struct code_symbol *function);

/* The stubs through which the file calls other files, each under the name of the function that it calls. */
code_symbol_list image_linkage_stubs(struct image *image);
