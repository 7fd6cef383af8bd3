/* Completes the places at which the calls of kernel functions start. */
#pragma once

#include "compiler/probes/kernel_site.h"

/* Returns the places with their copies described, and with the parts of the split functions among them. A
 * function whose calls cannot be counted once is left out, and the resolution says why. */
kernel_place_list with_copies(struct probe_context *context, struct resolution *resolution,
                              const kernel_place_list *places);
