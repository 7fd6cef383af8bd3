/* Reads VMCOREINFO, the ELF note in which the kernel describes its memory layout for crash dumps. */
#pragma once

#include "compiler/target/target.h"

#include <stdint.h>

/* The number on the line with that key, such as "NUMBER(VA_BITS)". It is 0 if there is no such line, or if
 * /proc/kcore cannot be read, which takes CAP_SYS_RAWIO. */
uint64_t target_vmcoreinfo(struct target *target, const char *key);
