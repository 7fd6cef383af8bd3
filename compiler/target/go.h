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
