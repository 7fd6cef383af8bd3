/* Warns about code that is valid but is almost surely a mistake, such as `if (x = 1)`. */
#pragma once

#include "compiler/sema/sema.h"

/* Call it once types are inferred. */
void warn_of_slips(struct sema *sema);
