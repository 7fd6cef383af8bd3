/* The script variables that a probe point's aliases and provider define, such as `argstr`. */
#pragma once

#include "compiler/probes/expand.h"

struct offered_variable {
    const char *name;
    enum value_type type;
};

typedef VECTOR(struct offered_variable) offered_variable_list;

/* Returns the variables that a probe on these sites could read on this system, sorted by name. It reports no
 * errors. */
offered_variable_list offered_variables(struct syntax_context *syntax, struct probe_context *probes,
                                        const struct script *script, expansion_list sites);
