/* An indirect function (IFUNC), such as strlen, is a resolver that the dynamic linker runs to choose among
 * versions for different processors. Calls go straight to the version. */
#pragma once

#include "compiler/target/executable.h"

typedef VECTOR(uint64_t) version_list;

/* The addresses of the versions that the resolver chooses on this machine. There are several if the processes
 * given with -x chose differently, and none if the choice is unknown or lies in another file. */
version_list chosen_versions(struct image *image, const struct code_symbol *resolver);
/* Another public function that has chosen the same version, as memmove does with memcpy; or NULL. */
const char *function_sharing_version(struct image *image, const struct code_symbol *resolver,
                                     uint64_t version);
