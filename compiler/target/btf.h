/* Types from the BTF of the kernel and its modules. kernel.h declares the lookups of functions and
 * tracepoints. */
#pragma once

#include "compiler/target/image.h"
#include "compiler/target/type_record.h"

#define BTF_DIRECTORY "/sys/kernel/btf"

/* Reads the image's BTF, unless that is done already. */
bool image_has_btf(struct image *image);

/* These search only the image's own BTF, which for a module excludes the kernel's. They find nothing if the
 * image has no BTF. */
const struct ctype *btf_find_type(struct image *image, enum type_tag tag, const char *name);
uint32_t btf_struct_id(struct image *image, const char *name);
const struct ctype *btf_find_variable_type(struct image *image, const char *name);
/* Where a variable lies in each CPU's own area, or -1 if it is not there. */
int64_t btf_per_cpu_offset(struct image *image, const char *name);
/* Returns the tag of its enum, which may be "", or NULL if there is no such enumerator. */
const char *btf_find_enumerator(struct image *image, const char *name, int64_t *value);
/* The enumerators of a 32-bit enum that start with `prefix`, as words NAME=VALUE without that prefix. It is
 * "" if there is no such enum. */
const char *btf_list_enumerators(struct image *image, const char *tag, const char *prefix);
void btf_offer_type_names(struct image *image, struct near_matches *matches);
/* Like btf_find_type, but for a module it searches the kernel too. */
const struct ctype *btf_find_definition(struct image *image, enum type_tag tag, const char *name);
