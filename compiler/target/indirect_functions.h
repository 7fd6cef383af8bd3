/* An indirect function (IFUNC), such as strlen, is a resolver that the dynamic linker runs to choose among
 * versions for different processors. Calls go straight to the version. */
#pragma once

#include "compiler/target/executable.h"

typedef VECTOR(uint64_t) version_list;

/* The address of the version that the resolver chooses here, or several if the targets differ. None if it is
 * not known or not in the file. */
version_list chosen_versions(struct image *image, const struct code_symbol *resolver);
/* Another public function that has chosen the same version, as memmove does with memcpy; or NULL. */
const char *function_sharing_version(struct image *image, const struct code_symbol *resolver,
                                     uint64_t version);
