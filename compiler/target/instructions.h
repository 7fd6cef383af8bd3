/* Answers the questions about a program that take decoding its machine code. */
#pragma once

#include "compiler/arch/decoder.h"
#include "compiler/target/executable.h"
#include "compiler/target/kernel_code.h"

typedef VECTOR(uint64_t) code_address_list;

/* Reads the code of a program, given its address and size, or of the kernel, as read_kernel_code() does.
 * Returns NULL, or why it cannot be read. */
const char *read_function_code(struct image *image, struct function_code *code);

/* Returns a cursor over a range of code. Call advance() to decode the first instruction. */
struct cursor cursor_over(struct image *image, uint64_t start, uint64_t size);

/* Whether an instruction starts at the address. A probe in the middle of one would corrupt the program. */
bool starts_instruction(struct image *image, uint64_t address);

/* Whether the kernel accepts a uprobe there, and the program survives it. */
bool can_probe_instruction(struct image *image, uint64_t address);

/* Returns where to probe the entry of the function that starts at the address. That is its second instruction
 * if the first is a broadcast, which the kernel cannot probe, as in the C library's memset for AVX-512. */
uint64_t probeable_entry(struct image *image, uint64_t start);

/* Whether a uprobe at the address could corrupt the stack. From Linux 6.18 the kernel may replace a probed
 * nop with a call, whose return address would overwrite any data that the function keeps below the stack
 * pointer. */
bool probe_may_overwrite_stack(struct image *image, uint64_t address);

/* Whether the instruction at the address runs exactly once in each call: no jump leaves or enters the code
 * between the function's start and the address. */
bool runs_once_for_each_call(struct image *image, const struct code_symbol *function, uint64_t address);

struct function_exits {
    code_address_list returns;
    bool may_leave_otherwise; /* by a jump to another function, or through code that cannot be decoded */
};

struct function_exits find_exits(struct image *image, const struct code_symbol *function);

/* Returns the first address in a Go function that runs once for each call. The function starts by checking
 * its stack, and starts over after growing the stack or being preempted there. After the check, the registers
 * are still as the caller set them. */
uint64_t after_go_stack_check(struct image *image, const struct code_symbol *function);

/* The stubs of the procedure linkage table (PLT), each named after the function that it calls. */
code_symbol_list image_linkage_stubs(struct image *image);
