/* Makes the one system call that triggers/kernel/trigger.stp waits for. */
#include <unistd.h>

int main(void) {
    return getsid(0) < 0;
}
