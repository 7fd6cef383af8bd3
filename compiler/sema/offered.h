/* The script variables that a probe point offers: those of its aliases and of its provider. */
#pragma once

#include "compiler/probes/expand.h"

struct offered_variable {
    const char *name;
    enum value_type type;
};

typedef VECTOR(struct offered_variable) offered_variable_list;

/* Those that a probe on the sites could read on this system, sorted by name. Reports nothing. */
offered_variable_list offered_variables(struct syntax_context *syntax, struct probe_context *probes,
                                        const struct script *script, expansion_list sites);
