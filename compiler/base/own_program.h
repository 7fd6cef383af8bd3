/* Tells whether tapster itself is linked statically, and which process to look at for the host's C
 * library. */
#pragma once

#include <stdbool.h>
#include <sys/auxv.h>
#include <unistd.h>

#define OWN_PROGRAM_PATH "/proc/self/exe"

/* AT_BASE is the address of the dynamic linker, or 0 if the program has none. */
static inline bool is_statically_linked(void) {
    return getauxval(AT_BASE) == 0;
}

/* Returns a process whose mappings show which C library this host's programs load. A static tapster loads
 * none, so it uses its parent, such as the shell or sudo. */
static inline pid_t process_with_host_libc(void) {
    return is_statically_linked() ? getppid() : getpid();
}
