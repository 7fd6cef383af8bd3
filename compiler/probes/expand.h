/* Expands the probe points of a probe to sites, through aliases and wildcards. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/syntax/library.h"

/* One step on the way from a probe point to a site: either an alias, or a condition written as `if (...)`. */
struct layer {
    const struct layer *outer; /* towards the probe */
    const struct alias *alias;
    struct node *condition;
};

struct expansion {
    struct site *site;
    const struct layer *layers; /* the innermost first */
    const char *name_in_script; /* as pn() gives it */
    struct location location;
    bool may_fail, is_optional; /* as in struct hook */
};

typedef VECTOR(struct expansion) expansion_list;

struct expander {
    struct probe_context *context;
    struct library *library;
    const struct script *script; /* the user's, whose aliases count too */
};

/* Stops the compilation if a point that is not optional has no site. */
expansion_list expand_probe(const struct expander *expander, const struct probe *probe);

/* Returns the provider's patterns. `first` is the first name of the wanted point, and may contain *. */
string_list provider_patterns(struct probe_context *context, const struct provider *provider,
                              const char *first);
