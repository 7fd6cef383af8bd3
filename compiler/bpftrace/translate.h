/* Translates a script in bpftrace's language to the syntax tree of tapster's own. Errors stop the
 * compilation. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/syntax/context.h"

struct script *bpftrace_translate(struct syntax_context *syntax, struct probe_context *probes,
                                  const struct source *source);
