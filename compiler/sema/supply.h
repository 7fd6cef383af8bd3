/* Where the variables that a provider supplies get their values: as late as they can.
 *
 * A handler for every system call mostly starts by leaving, and must not decode argstr before it does. */
#pragma once

#include "compiler/syntax/tree.h"

/* False if the body sets the variable before any use of it. */
bool needs_supplied_value(struct node *body, const char *name);
/* Adds `statement`, which sets the variable, to `body` before the first use. */
void supply_value(struct arena *arena, struct node **body, const char *name, struct node *statement);
