/* Expands a probe's points, through aliases and wildcards, to sites. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/syntax/library.h"

/* One step from a probe's point towards a site: an alias passed through, or a condition met. */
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
    bool may_fail;
};

typedef VECTOR(struct expansion) expansion_list;

struct expander {
    struct probe_context *context;
    struct library *library;
    const struct script *script; /* the user's, whose aliases count too */
};

/* Stops the compilation if a point that is not optional has no site. */
expansion_list expand_probe(const struct expander *expander, const struct probe *probe);

/* `first` is the wanted point's first name, perhaps with *. */
string_list provider_patterns(struct probe_context *context, const struct provider *provider,
                              const char *first);
