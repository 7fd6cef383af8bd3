/* Inserts the assignments of the script variables that a provider supplies, as late in the handler as
 * possible.
 *
 * For example, a handler on every system call often starts with a filter, and must not decode argstr for the
 * calls that the filter rejects. */
#pragma once

#include "compiler/syntax/tree.h"

/* Whether the body needs the provider's value. It does not if it assigns the variable before any use. */
bool needs_supplied_value(struct node *body, const char *name);
/* Adds `statement`, which sets the variable, to `body` before the first use. */
void supply_value(struct arena *arena, struct node **body, const char *name, struct node *statement);
