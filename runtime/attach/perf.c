/* Sampling counters, clocks and watchpoints: one perf event on each CPU that is online. */
#include "runtime/attach/links.h"

#include "runtime/kernel/settings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Handlers take the samples, so all that the kernel logs is one of these as it stops or restarts an event. */
struct throttle_record {
    struct perf_event_header header;
    uint64_t time, id, stream_id;
};

struct reading {
    uint64_t count, enabled_ns, running_ns;
};

static size_t log_size(void) {
    return 2 * (size_t)getpagesize();
}

int perf_source_type(const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/type", name);
    return (int)kernel_setting(path, -ENOENT);
}

static int open_event(struct perf_event_attr *attributes, int pid, int cpu) {
    attributes->size = sizeof *attributes;
    int fd = (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static int link_event(struct attachments *attachments, const struct hook *hook, int program_fd,
                      int event_fd) {
    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = hook->site);
    return keep_link(attachments, hook, bpf_link_create(program_fd, event_fd, BPF_PERF_EVENT, &options));
}

int link_perf_event(struct attachments *attachments, const struct hook *hook, int program_fd,
                    struct perf_event_attr *attributes, int pid, int cpu) {
    int event_fd = open_event(attributes, pid, cpu);
    if (event_fd < 0)
        return event_fd;
    int error = link_event(attachments, hook, program_fd, event_fd);
    close(event_fd); /* the link holds the event */
    return error;
}

static int add_sampler(struct attachments *attachments, const struct hook *hook, int program_fd,
                       struct perf_event_attr *attributes, int cpu) {
    int fd = open_event(attributes, -1, cpu);
    if (fd < 0 && fd != -ENODEV)
        return fd;
    bool takes_counter = attributes->type != PERF_TYPE_SOFTWARE && attributes->type != PERF_TYPE_BREAKPOINT;
    vector_push(&attachments->arena, &attachments->samplers, (struct sampler){cpu, fd, takes_counter, NULL});
    int error = fd < 0 ? fd : link_event(attachments, hook, program_fd, fd);
    if (error)
        return error;
    /* Being read-only, the log is overwritten and never full. */
    void *log = mmap(NULL, log_size(), PROT_READ, MAP_SHARED, fd, 0);
    if (log == MAP_FAILED)
        return -errno;
    vector_last(&attachments->samplers).log = log;
    return 0;
}

static struct reading read_sampler(const struct sampler *sampler) {
    struct reading reading;
    return sampler->fd >= 0 && read(sampler->fd, &reading, sizeof reading) == sizeof reading
               ? reading
               : (struct reading){0};
}

static bool is_online(int cpu) {
    char path[64];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
    return kernel_setting(path, 0);
}

/* A CPU that goes offline loses its events for good, and their clocks stop. */
void add_sampling_misses(const struct attachments *attachments, struct kernel_misses *misses) {
    struct arena scratch = {0};
    bool *is_counted =
        attachments->samplers.count ? arena_array(&scratch, bool, libbpf_num_possible_cpus()) : NULL;
    vector_each (sampler, &attachments->samplers) {
        struct reading reading = read_sampler(sampler);
        if (sampler->log)
            misses->pauses += (sampler->log->data_head / sizeof(struct throttle_record) + 1) / 2;
        misses->pauses += sampler->takes_counter && reading.running_ns < reading.enabled_ns / 100 * 99;
        if (!is_counted[sampler->cpu] && read_sampler(sampler).enabled_ns == reading.enabled_ns &&
            is_online(sampler->cpu)) {
            is_counted[sampler->cpu] = true;
            misses->cpus++;
        }
    }
    arena_free(&scratch);
}

void close_samplers(struct attachments *attachments) {
    vector_each (sampler, &attachments->samplers) {
        if (sampler->log)
            munmap(sampler->log, log_size());
        if (sampler->fd >= 0)
            close(sampler->fd);
    }
}

static int attach_on_each_cpu(struct attachments *attachments, const struct hook *hook, int program_fd) {
    const struct event *event = &hook->event;
    struct perf_event_attr attributes = {.type = event->perf.type,
                                         .freq = event->perf.frequency != 0,
                                         .read_format =
                                             PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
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
        int error = add_sampler(attachments, hook, program_fd, &attributes, cpu);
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
