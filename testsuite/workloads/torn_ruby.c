/* Has the variables of Ruby 3.1 with a frame that leads nowhere, and calls getppid.
 *
 * cflags: -rdynamic
 */
#include <unistd.h>

enum {
    FRAME_WORDS = 8
};

const char ruby_version[] = "3.1.0";
static long stack[2 * FRAME_WORDS] = {8, 8, 8, 8, 8};
static struct { long *stack, size, *frame; } context = {stack, sizeof stack / sizeof *stack, stack};
__thread void *ruby_current_ec = &context;

int main(void) {
    return !getppid();
}
