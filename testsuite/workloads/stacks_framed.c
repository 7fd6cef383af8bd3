/* `stacks` at the same fixed address, with frame pointers in place of unwind tables.
 *
 * cflags: -no-pie -O0 -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
 */
#include "stacks.c" // NOLINT(bugprone-suspicious-include)
