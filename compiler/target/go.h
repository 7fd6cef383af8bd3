/* What sets programs written in Go apart: their table of functions, their calls and their stacks. */
#pragma once

#include "compiler/target/executable.h"
#include "compiler/target/go_table.h"

bool image_is_go(struct image *image);
/* Whether Go's toolchain made the function there; a program may also hold C. */
bool is_go_code(struct image *image, uint64_t address);
/* From the table that the runtime keeps for its tracebacks, which stripping leaves in place. */
void add_go_functions(struct image *image, code_symbol_list *symbols);

/* The function that starts at an address. */
bool find_go_function(struct image *image, uint64_t address, struct go_function *function);
/* Gives the values their places at a function's first and last instructions, and returns arguments_size. */
uint64_t locate_go_values(struct arena *arena, cvariable_list *parameters, cvariable_list *results,
                          bool has_registers);
/* Of `goid` in a runtime.g: from the runtime's own types, or from DWARF. 0 if neither tells. */
uint64_t go_goroutine_id_offset(struct image *image);
