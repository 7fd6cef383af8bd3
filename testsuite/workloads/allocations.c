/* Under the name "allocating", has the kernel allocate and free a buffer of 1000 bytes, and then a path.
 * Under the name "on a node", has it allocate a perf event and its ring on the node of CPU 0.
 *
 * cflags: -static
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

int main(void) {
    static char value[1000];
    prctl(PR_SET_NAME, "allocating");
    fsetxattr(STDIN_FILENO, "nonsense.name", value, sizeof value, 0);
    (void)!access("/", F_OK);

    prctl(PR_SET_NAME, "on a node");
    struct perf_event_attr event = {
        .size = sizeof event, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, 0, -1, 0L);
    return mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED;
}
