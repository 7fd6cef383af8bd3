/* Resolves the arguments of -x to process ids. */
#pragma once

#include "runtime/cli/option_table.h"

/* Whether a word that follows -x is one more id from `pidof`, and not an argument of the script. */
bool continues_targets(const struct parser *parser, const char *text);
/* Sets options.target_pids and options.target_pid, or complains. */
void resolve_targets(struct parser *parser);
