/* Pairs each site with the code that runs there. */
#pragma once

#include "compiler/bpf/generate.h"

/* Fills in the program's hooks and routine_caller, and returns the bytecode that they await. */
unlinked_program_list make_hooks(struct plan *plan, ir_handler_list handlers);
