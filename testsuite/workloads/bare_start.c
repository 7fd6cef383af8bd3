/* Calls getppid from an entry point that has neither unwind rules nor a frame pointer. Its other function has
 * rules, as in a program that was linked against an old glibc.
 *
 * cflags: -nostartfiles -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer
 */
#include <unistd.h>

__asm__(".text\n.cfi_startproc\nnop\n.cfi_endproc");

void _start(void); // NOLINT(bugprone-reserved-identifier)

void _start(void) { // NOLINT(bugprone-reserved-identifier)
    _exit(!getppid());
}
