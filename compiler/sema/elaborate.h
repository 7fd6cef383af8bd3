/* From the user's tree to the elaborated script. */
#pragma once

#include "compiler/sema/model.h"

/* Errors stop the compilation. */
struct model *elaborate(struct syntax_context *syntax, struct probe_context *probes,
                        const struct script *script);
