/* Says that it is a Ruby whose structures nobody knows, and calls getppid.
 *
 * cflags: -rdynamic
 */
#include <unistd.h>

const char ruby_version[] = "9.4.1";

int main(void) {
    return !getppid();
}
