/* How tapster itself was linked. */
#pragma once

#include <stdbool.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OWN_PROGRAM_PATH "/proc/self/exe"

/* AT_BASE is where the kernel has put the dynamic linker. */
static inline bool is_statically_linked(void) {
    return getauxval(AT_BASE) == 0;
}

/* A process that shows which C library this host's programs load, and how. The static file loads none, so it
 * looks at the shell or the sudo that started it. */
static inline pid_t process_with_host_libc(void) {
    return is_statically_linked() ? getppid() : getpid();
}
