/* Sampling counters, clocks and watchpoints: one perf event on each CPU that is online. */
#include "runtime/attach/links.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_source_type(const char *name) {
    char path[64], text[16] = "";
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/type", name);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return -errno;
    int type = fgets(text, sizeof text, stream) ? (int)strtol(text, NULL, 10) : -EIO;
    fclose(stream);
    return type;
}

int link_perf_event(struct attachments *attachments, const struct hook *hook, int program_fd,
                    struct perf_event_attr *attributes, int pid, int cpu) {
    attributes->size = sizeof *attributes;
    int event_fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (event_fd < 0)
        return -errno;
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = hook->site);
    int fd = bpf_link_create(program_fd, event_fd, BPF_PERF_EVENT, &options);
    close(event_fd); /* the link holds the event */
    return keep_link(attachments, hook, fd);
}

static int attach_on_each_cpu(struct attachments *attachments, const struct hook *hook, int program_fd) {
    const struct event *event = &hook->event;
    struct perf_event_attr attributes = {.type = event->perf.type, .freq = event->perf.frequency != 0};
    attributes.sample_period = attributes.freq ? event->perf.frequency : event->perf.period;
    if (event->perf.watched_length) {
        attributes.bp_addr = event->perf.config;
        attributes.bp_len = event->perf.watched_length;
        attributes.bp_type = event->perf.watched_access;
    } else {
        attributes.config = event->perf.config;
    }

    int result = -ENODEV;
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        int error = link_perf_event(attachments, hook, program_fd, &attributes, -1, cpu);
        if (error == 0)
            result = 0;
        else if (error != -ENODEV) /* which is what a CPU that is offline gives */
            return error;
    }
    return result;
}

static const char *explain_perf(const struct hook *hook, int error) {
    bool is_watchpoint = hook->event.perf.watched_length;
    switch (-error) {
    case ENOSPC:
        return is_watchpoint ? "the processor's debug registers are all in use" : NULL;
    case EINVAL:
        if (is_watchpoint)
            return "the kernel does not let this address be watched";
        return "the kernel refuses this event, or a rate above kernel.perf_event_max_sample_rate";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine cannot sample that event; virtual machines often have only perf.sw events";
    default:
        return NULL;
    }
}

const struct attacher perf_attacher = {
    .request.type = BPF_PROG_TYPE_PERF_EVENT,
    .attach = attach_on_each_cpu,
    .explain = explain_perf,
};
