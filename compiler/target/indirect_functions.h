/* An indirect function (IFUNC), such as strlen, is a resolver that the dynamic linker runs to choose among
 * versions for different processors. Calls go straight to the version. */
#pragma once

#include "compiler/target/executable.h"

/* The address of the version that the resolver chooses here, or 0 if that is not known or not in the file. */
uint64_t chosen_version(struct image *image, const struct code_symbol *resolver);
/* Another public function that has chosen the same version, as memmove does with memcpy; or NULL. */
const char *function_sharing_version(struct image *image, const struct code_symbol *resolver,
                                     uint64_t version);
