/* Support for programs written in Go, which have their own table of functions, calling convention and
 * stacks. */
#pragma once

#include "compiler/target/executable.h"
#include "compiler/target/go_table.h"

bool image_is_go(struct image *image);
/* Whether Go's toolchain compiled the function at the address. A Go program may also contain C. */
bool is_go_code(struct image *image, uint64_t address);
/* Adds the functions from the table that Go's runtime keeps for tracebacks. A stripped program still has
 * it. */
void add_go_functions(struct image *image, code_symbol_list *symbols);

/* Finds the function that starts at the address. */
bool find_go_function(struct image *image, uint64_t address, struct go_function *function);
/* Locates the parameters at a function's first instruction, and the results at its return instructions.
 * Returns the size of the arguments, for comparison with go_function.arguments_size. */
uint64_t locate_go_values(struct arena *arena, cvariable_list *parameters, cvariable_list *results,
                          bool has_registers);
/* The offset of `goid` in a runtime.g, from the runtime's own type descriptions or from DWARF. 0 if it is in
 * neither. */
uint64_t go_goroutine_id_offset(struct image *image);
