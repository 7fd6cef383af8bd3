/* From Linux 6.11, a replaced return address leads to the system call uretprobe. Until 6.12.14 and 6.13.3,
 * seccomp filters judge it like any other, and a process dies if its filter does not know the call. */
#pragma once

#include "compiler/target/target.h"

/* Finds out once, with a child process. */
bool seccomp_filters_return_probes(struct target *target);
