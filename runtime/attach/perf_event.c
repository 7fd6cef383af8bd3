/* Opens perf events and links programs to them, for samplers, kprobes and uprobes alike. */
#include "runtime/attach/links.h"

#include "runtime/kernel/settings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_source_type(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/type", name);
    return (int)kernel_setting(path, -ENOENT);
}

int open_perf_event(struct perf_event_attr *attributes, int pid, int cpu) {
    attributes->size = sizeof *attributes;
    int fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int open_perf_link(const struct hook *hook, int program_fd, int event_fd) {
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = hook->site);
    return bpf_link_create(program_fd, event_fd, BPF_PERF_EVENT, &options);
}

int link_perf_event(struct attachments *attachments, const struct hook *hook, int program_fd,
                    struct perf_event_attr *attributes, int pid, int cpu) {
    int event_fd = open_perf_event(attributes, pid, cpu);
    if (event_fd < 0)
        return event_fd;
    int error = keep_link(attachments, hook, open_perf_link(hook, program_fd, event_fd));
    close(event_fd); /* the link holds the event */
    return error;
}
