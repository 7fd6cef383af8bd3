/* Makes the program's hooks. A hook is a site together with the compiled handler that runs there. */
#pragma once

#include "compiler/bpf/generate.h"

/* Fills in the program's `hooks` and `routine_caller`. Returns the BPF programs that these refer to, which
 * the caller must still link. */
unlinked_program_list make_hooks(struct plan *plan, ir_handler_list handlers);
