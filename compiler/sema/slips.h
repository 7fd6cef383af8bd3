/* Warnings about code that is valid, but cannot mean what it seems to. */
#pragma once

#include "compiler/sema/sema.h"

/* Call it once types are inferred. */
void warn_of_slips(struct sema *sema);
