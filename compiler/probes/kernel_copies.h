/* Adds clones and split parts to the places where calls of kernel functions start (see function_copy.h). */
#pragma once

#include "compiler/probes/kernel_site.h"

/* Returns the places with `copy` filled in, and with a further place for each part of a split function. A
 * function is left out if its calls cannot be counted exactly once, and the resolution then says why. */
kernel_place_list with_copies(struct probe_context *context, struct resolution *resolution,
                              const kernel_place_list *places);
