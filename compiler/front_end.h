/* The first steps of both compiling and listing: opening the target and the tapsets, and parsing the user's
 * scripts. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/syntax/parse.h"

struct front_end {
    struct options options; /* a copy, which the pragmas of the script change */
    struct probe_context probes;
    struct syntax_context syntax;
};

/* On an error, front_end_open() and front_end_parse() leave by stop_compiling(). */
struct front_end *front_end_open(struct arena *arena, struct diagnostics *diagnostics,
                                 const struct options *options);
/* Parses the script, and adds the declarations of the -E scripts to it. */
const struct script *front_end_parse(struct front_end *front_end, const struct source *source);

const struct source *source_of_text(struct arena *arena, const char *name, const char *text);
