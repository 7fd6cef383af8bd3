/* Sampling counters, clocks and watchpoints: one perf event for each hook on each CPU that is online.
 *
 * A CPU that goes offline loses its events for good, so a thread opens new ones whenever a CPU comes online.
 * The CPU has run for a moment by then, and that gap is counted. */
#include "runtime/attach/links.h"

#include "compiler/abi/counters.h"
#include "runtime/kernel/hotplug.h"
#include "runtime/kernel/perf_context.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The perf event of one hook on one CPU. */
struct sampler {
    int event_fd, link_fd;
    /* The buffer that logs its throttling; NULL unless the sampler is open. */
    struct perf_event_mmap_page *log;
};

struct sampled_hook {
    const struct hook *hook;
    int program_fd, counters_fd;
    struct sampler *samplers; /* by CPU */
};

struct sampling {
    struct cpu_watch watch;
    int cpu_count;
    pthread_mutex_t lock; /* guards all that follows */
    VECTOR(struct sampled_hook) hooks;
    bool *is_online; /* by CPU, when last read */
    uint64_t gaps, pauses_of_closed;
};

/* Handlers consume the samples, so the kernel logs only this record, when it throttles or restarts an
 * event. */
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

static struct perf_event_attr attributes_of(const struct event *event) {
    struct perf_event_attr attributes = {.type = event->perf.type,
                                         .disabled = !event->perf.only_counts,
                                         .pinned = event->perf.only_counts, /* or reading it fails */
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
    return attributes;
}

/* Makes the event readable by @perf. Returns a descriptor that keeps the event alive, as a link would. */
static int share_counter(const struct sampled_hook *sampled, int cpu, int event_fd) {
    int counter = sampled->hook->event.perf.counter;
    uint32_t index = COUNTER_INDEX(cpu, counter);
    bool is_read = counter >= 0 && sampled->counters_fd >= 0;
    int error = is_read ? bpf_map_update_elem(sampled->counters_fd, &index, &event_fd, BPF_ANY) : 0;
    if (error)
        return error;
    int fd = fcntl(event_fd, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? -errno : fd;
}

/* Starts the event only once it has its program, as an earlier sample would go to the log and pass for a
 * pause. Returns the link. */
static int start_handler(const struct sampled_hook *sampled, int event_fd) {
    int link_fd = open_perf_link(sampled->hook, sampled->program_fd, event_fd);
    if (link_fd < 0 || ioctl(event_fd, PERF_EVENT_IOC_ENABLE, 0) == 0)
        return link_fd;
    int error = -errno;
    close(link_fd);
    return error;
}

/* An offline CPU gives -ENODEV. */
static int open_sampler(const struct sampled_hook *sampled, int cpu) {
    struct perf_event_attr attributes = attributes_of(&sampled->hook->event);
    int event_fd = open_perf_event(&attributes, -1, cpu);
    if (event_fd < 0)
        return event_fd;
    activate_perf_context(cpu);
    /* Being read-only, the log is overwritten and never full. */
    void *log = mmap(NULL, log_size(), PROT_READ, MAP_SHARED, event_fd, 0);
    int link_fd = log == MAP_FAILED                       ? -errno
                  : sampled->hook->event.perf.only_counts ? share_counter(sampled, cpu, event_fd)
                                                          : start_handler(sampled, event_fd);
    if (link_fd >= 0) {
        sampled->samplers[cpu] = (struct sampler){event_fd, link_fd, log};
        return 0;
    }
    if (log != MAP_FAILED)
        munmap(log, log_size());
    close(event_fd);
    return link_fd;
}

/* Closes all but the link, which still holds the event, and returns the link. */
static int release_sampler(struct sampler *sampler) {
    munmap(sampler->log, log_size());
    sampler->log = NULL;
    close(sampler->event_fd);
    return sampler->link_fd;
}

static struct reading read_sampler(const struct sampler *sampler) {
    struct reading reading;
    return read(sampler->event_fd, &reading, sizeof reading) == sizeof reading ? reading
                                                                               : (struct reading){0};
}

/* The clock of an event stops when its CPU goes offline. */
static bool is_alive(const struct sampler *sampler) {
    if (!sampler->log)
        return false;
    uint64_t earlier_ns = read_sampler(sampler).enabled_ns;
    return read_sampler(sampler).enabled_ns != earlier_ns;
}

static uint64_t pauses_of(const struct sampled_hook *sampled, int cpu) {
    const struct sampler *sampler = &sampled->samplers[cpu];
    if (!sampler->log)
        return 0;
    uint64_t pauses = (sampler->log->data_head / sizeof(struct throttle_record) + 1) / 2;
    uint32_t type = sampled->hook->event.perf.type;
    if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_BREAKPOINT)
        return pauses;
    struct reading reading = read_sampler(sampler); /* it may have had to share its counter */
    return pauses + (reading.running_ns < reading.enabled_ns / 100 * 99);
}

/* Reopens the CPU's dead or missing events. Returns whether one was reopened, or is not needed because the
 * CPU is offline again. */
static bool renew_samplers(struct sampling *sampling, int cpu) {
    bool has_renewed = false;
    vector_each (sampled, &sampling->hooks) {
        struct sampler *sampler = &sampled->samplers[cpu];
        if (is_alive(sampler))
            continue;
        sampling->pauses_of_closed += pauses_of(sampled, cpu);
        if (sampler->log) /* first, as a dead watchpoint still has its debug register */
            close(release_sampler(sampler));
        int error = open_sampler(sampled, cpu);
        has_renewed |= error == 0 || error == -ENODEV;
    }
    return has_renewed;
}

static void sample_new_cpu(void *data, int new_cpu) {
    struct sampling *sampling = data;
    pthread_mutex_lock(&sampling->lock);
    read_online_cpus(sampling->is_online, sampling->cpu_count);
    for (int cpu = 0; cpu < sampling->cpu_count; cpu++)
        if (new_cpu == ANY_CPU ? sampling->is_online[cpu] : cpu == new_cpu)
            sampling->gaps += renew_samplers(sampling, cpu);
    pthread_mutex_unlock(&sampling->lock);
}

void add_sampling_misses(struct sampling *sampling, struct kernel_misses *misses) {
    if (!sampling)
        return;
    pthread_mutex_lock(&sampling->lock);
    read_online_cpus(sampling->is_online, sampling->cpu_count);
    misses->gaps += sampling->gaps;
    misses->pauses += sampling->pauses_of_closed;
    for (int cpu = 0; cpu < sampling->cpu_count; cpu++) {
        bool lacks_event = false;
        vector_each (sampled, &sampling->hooks) {
            misses->pauses += pauses_of(sampled, cpu);
            lacks_event |= sampling->is_online[cpu] && !is_alive(&sampled->samplers[cpu]);
        }
        misses->cpus += lacks_event;
    }
    pthread_mutex_unlock(&sampling->lock);
}

/* The watch starts before the first event is opened, so that no CPU comes online unseen in between. */
static int start_sampling(struct attachments *attachments) {
    int cpu_count = libbpf_num_possible_cpus();
    if (cpu_count < 0)
        return cpu_count;
    struct sampling *sampling = arena_new(&attachments->arena, struct sampling);
    *sampling = (struct sampling){.watch = {.came_online = sample_new_cpu, .data = sampling},
                                  .cpu_count = cpu_count,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .is_online = arena_array(&attachments->arena, bool, cpu_count)};
    int error = cpu_watch_start(&sampling->watch);
    if (!error)
        attachments->sampling = sampling;
    return error;
}

/* Hands the samplers' links to close_links, which closes them in parallel. */
static void release_samplers(struct attachments *attachments, const struct sampled_hook *sampled) {
    for (int cpu = 0; cpu < attachments->sampling->cpu_count; cpu++)
        if (sampled->samplers[cpu].log)
            keep_link(attachments, sampled->hook, release_sampler(&sampled->samplers[cpu]));
}

void stop_sampling(struct attachments *attachments) {
    if (!attachments->sampling)
        return;
    cpu_watch_stop(&attachments->sampling->watch);
    vector_each (sampled, &attachments->sampling->hooks)
        release_samplers(attachments, sampled);
}

static int open_samplers(struct sampling *sampling, const struct sampled_hook *sampled) {
    int result = -ENODEV;
    read_online_cpus(sampling->is_online, sampling->cpu_count);
    for (int cpu = 0; cpu < sampling->cpu_count; cpu++) {
        int error = sampling->is_online[cpu] ? open_sampler(sampled, cpu) : -ENODEV;
        if (error == 0)
            result = 0;
        else if (error != -ENODEV)
            return error;
    }
    return result;
}

static int attach_on_each_cpu(struct attachments *attachments, const struct hook *hook, int program_fd) {
    int error = attachments->sampling ? 0 : start_sampling(attachments);
    if (error)
        return error;
    struct sampling *sampling = attachments->sampling;
    struct sampled_hook sampled = {hook, program_fd, attachments->maps->fds[MAP_COUNTERS],
                                   arena_array(&attachments->arena, struct sampler, sampling->cpu_count)};
    pthread_mutex_lock(&sampling->lock);
    error = open_samplers(sampling, &sampled);
    if (error)
        release_samplers(attachments, &sampled);
    else
        vector_push(&attachments->arena, &sampling->hooks, sampled);
    pthread_mutex_unlock(&sampling->lock);
    return error;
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
