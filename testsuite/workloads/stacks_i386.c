/* stacks.c as a 32-bit program. Debian links the kernel's headers for that only in gcc-multilib, which cannot
 * be installed beside a cross-compiler.
 *
 * on: x86_64
 * cflags: -m32 -idirafter /usr/include/x86_64-linux-gnu -O2 -g0 -fno-optimize-sibling-calls -fno-ipa-icf
 */
#include "stacks.c" // NOLINT(bugprone-suspicious-include)
