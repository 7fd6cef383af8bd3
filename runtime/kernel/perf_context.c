#include "runtime/kernel/perf_context.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Installing an enabled event for all tasks does it. Other software events than a clock would set up a table
 * on every CPU. */
void activate_perf_context(int cpu) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof attributes, .config = PERF_COUNT_SW_CPU_CLOCK};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        close(fd);
}
