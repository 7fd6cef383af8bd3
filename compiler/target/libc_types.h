/* The types of the C library's headers that are also the kernel's, for @cast(p, "type", "<header.h>"). */
#pragma once

#include "compiler/target/btf.h"

/* `image` has the kernel's BTF. Returns NULL for any type that the two may lay out differently. */
const struct ctype *find_libc_type(struct image *image, enum type_tag tag, const char *name);
