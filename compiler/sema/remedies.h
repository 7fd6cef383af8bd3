/* Advice on the mistakes that people bring from C, Python and bpftrace. */
#pragma once

#include "compiler/sema/sema.h"

/* What to write for a function or a variable that the language lacks, or NULL. */
const char *remedy_for_function(const char *name);
const char *remedy_for_variable(struct sema *sema, const struct variable *variable);
/* For when that operand of the operator has the wrong type, or NULL. */
const char *remedy_for_operand(const struct node *operation, const struct node *operand);
/* Warns of code that is valid, but cannot mean what it seems to. */
void warn_of_slips(struct sema *sema);
