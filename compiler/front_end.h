/* What compiling and listing both start with: the target, the library and the user's scripts. */
#pragma once

#include "compiler/probes/provider.h"
#include "compiler/syntax/parse.h"

struct front_end {
    struct probe_context probes;
    struct syntax_context syntax;
};

/* These two may stop the compilation. */
struct front_end *front_end_open(struct arena *arena, struct diagnostics *diagnostics,
                                 const struct options *options);
/* Parses the script, and joins those of -E to it. */
const struct script *front_end_parse(struct front_end *front_end, const struct source *source);

const struct source *source_of_text(struct arena *arena, const char *name, const char *text);
