/* From Linux 6.11, a uretprobe's trampoline makes the system call uretprobe. Until 6.12.14 and 6.13.3,
 * seccomp filters apply to it as to any other call, and a process dies if its filter does not know the
 * call. */
#pragma once

#include "compiler/target/target.h"

/* Finds out once, with a child process. */
bool seccomp_filters_return_probes(struct target *target);
