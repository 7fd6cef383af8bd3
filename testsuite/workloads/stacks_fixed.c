/* `stacks` at a fixed address.
 *
 * cflags: -no-pie -O2 -g0 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf
 */
#include "stacks.c" // NOLINT(bugprone-suspicious-include)
