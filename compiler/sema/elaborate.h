/* Elaboration: it resolves a script's probe points, names and types, and gives the model that model.h
 * describes. */
#pragma once

#include "compiler/sema/model.h"

/* Errors stop the compilation. */
struct model *elaborate(struct syntax_context *syntax, struct probe_context *probes,
                        const struct script *script);
