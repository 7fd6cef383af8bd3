/* What can come next in a script, on the running kernel. */
#pragma once

#include "compiler/catalog.h"

/* `text` is an item of a script, up to the word that is being typed; `partial` is that word so far.
 * Returns replacements for the word, of which the caller keeps those that start with it. */
string_list complete_script(struct arena *arena, struct catalog *catalog, const char *text,
                            const char *partial);
