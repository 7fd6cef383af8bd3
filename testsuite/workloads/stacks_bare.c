/* `stacks` with neither unwind tables nor frame pointers nor symbols.
 *
 * cflags: -s -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-asynchronous-unwind-tables
 *
 * cflags: -fno-unwind-tables
 */
#include "stacks.c" // NOLINT(bugprone-suspicious-include)
