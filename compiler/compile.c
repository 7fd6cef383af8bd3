#include "compiler/compile.h"

struct program *compile(struct arena *arena, struct diagnostics *diagnostics, const struct options *options,
                        const struct source *source, FILE *listing) {
    (void)arena, (void)options, (void)listing;
    report_error(diagnostics, (struct location){0}, "cannot compile %s: this build has no compiler",
                 source->name);
    return NULL;
}
