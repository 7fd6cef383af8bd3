/* string_calls, with the C library's indirect functions in the program itself.
 * cflags: -fno-builtin -static
 */
#include "string_calls.c" // NOLINT(bugprone-suspicious-include)
