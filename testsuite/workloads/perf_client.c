/* Another user of perf events on CPU 0.
 *
 *   perf_client hold CGROUP COMMAND...   runs the command while it has an event for that cgroup's directory
 *   perf_client count                    enables a clock as perf does, and prints 1 if the clock has run
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(struct perf_event_attr attributes, int pid, unsigned long flags) {
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.size = sizeof attributes;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, 0, -1, flags);
    if (fd < 0)
        err(1, "perf_event_open");
    return fd;
}

int main(int argc, char **argv) {
    if (argc > 3) {
        open_event((struct perf_event_attr){.config = PERF_COUNT_SW_DUMMY}, open(argv[2], O_RDONLY),
                   PERF_FLAG_PID_CGROUP);
        execvp(argv[3], argv + 3);
        err(1, "%s", argv[3]);
    }
    int fd = open_event((struct perf_event_attr){.config = PERF_COUNT_SW_CPU_CLOCK, .disabled = 1}, -1, 0);
    uint64_t count = 0;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    usleep(10000);
    printf("%d\n", read(fd, &count, sizeof count) == sizeof count && count > 0);
    return 0;
}
