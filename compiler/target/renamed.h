/* What took the place of names that scripts for older kernels use. Each function returns a hint, or NULL
 * unless the running kernel has the successor. */
#pragma once

#include "compiler/target/target.h"

const char *hint_for_gone_function(struct target *target, const char *name);
const char *hint_for_gone_tracepoint(struct target *target, const char *name);
/* This also finds a member that has moved into a structure within this one. */
const char *hint_for_gone_member(struct target *target, const struct ctype *type, const char *name);
/* For a parameter of a function or a tracepoint, which now has these `variables`. */
const char *hint_for_gone_variable(struct target *target, const cvariable_list *variables, const char *name);
