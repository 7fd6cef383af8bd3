/* Has the variables of Ruby 3.1 with a frame that leads nowhere, and calls getppid.
 *
 * cflags: -rdynamic
 */
#include <unistd.h>

enum {
    FRAME_WORDS = 8
};

const char ruby_version[] = "3.1.0";
static long dummy_flags = 0x79990001;
static long stack[2 * FRAME_WORDS] = {8, 8, 8, 8, 8, [FRAME_WORDS + 4] = (long)&dummy_flags};
static struct context {
    long *stack, size, *frame, others[3];
    void *thread;
} context;
static struct {
    long others[5];
    void *context;
} thread = {.context = &context};
static struct context context = {stack, sizeof stack / sizeof *stack, stack, .thread = &thread};
__thread void *ruby_current_ec = &context;

int main(void) {
    return !getppid();
}
