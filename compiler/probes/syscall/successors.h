/* System calls that programs seldom make, although they call a C function of that name. */
#pragma once

#include <stdbool.h>

/* The call that today's C libraries and runtimes make instead, or NULL. */
const char *syscall_successor(const char *name);
bool is_served_by_vdso(const char *name);
