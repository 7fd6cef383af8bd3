/* `stacks` with return addresses that are signed by pointer authentication.
 *
 * on: arm64
 * cflags: -O2 -g0 -mbranch-protection=standard -fno-optimize-sibling-calls -fno-ipa-icf
 */
#include "stacks.c" // NOLINT(bugprone-suspicious-include)
