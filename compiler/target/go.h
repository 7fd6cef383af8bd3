/* What sets programs written in Go apart: their table of functions, their calls and their stacks. */
#pragma once

#include "compiler/target/executable.h"

bool image_is_go(struct image *image);
/* Whether Go's toolchain made the function there; a program may also hold C. */
bool is_go_code(struct image *image, uint64_t address);
/* From the table that the runtime keeps for its tracebacks, which stripping leaves in place. */
void add_go_functions(struct image *image, code_symbol_list *symbols);
/* The N of go1.N, or 0 if the file does not say. */
unsigned go_release(struct image *image);

struct go_function {
    uint64_t arguments_size; /* on the stack, with results and the room to save registers in */
    bool is_assembly;        /* which may use r14 for anything, and takes its arguments on the stack */
};

/* The function that starts at an address. */
bool find_go_function(struct image *image, uint64_t address, struct go_function *function);
/* Gives the values their places at a function's first and last instructions, and returns arguments_size. */
uint64_t locate_go_values(struct arena *arena, cvariable_list *parameters, cvariable_list *results,
                          bool has_registers);
/* Of `goid` in a runtime.g: from DWARF, or by the release. 0 if neither tells. */
uint64_t go_goroutine_id_offset(struct image *image);
