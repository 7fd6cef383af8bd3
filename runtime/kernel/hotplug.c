/* The kernel sends a uevent once a CPU is fully online, so the watch costs nothing until then, however many
 * CPUs are possible. A process that may not open a netlink socket polls instead.
 *
 * A suspend takes CPUs offline and back without uevents, but it sets the clock, which cancels a timer. */
#include "runtime/kernel/hotplug.h"

#include "runtime/kernel/thread.h"

#include <errno.h>
#include <limits.h>
#include <linux/netlink.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    KERNEL_UEVENT_GROUP = 1,
    POLLING_MS = 500,
};

enum {
    WATCH_STOP,
    WATCH_UEVENTS,
    WATCH_RESUME,
    WATCH_COUNT
};

/* The file lists ranges, as in "0-3,8". */
void read_online_cpus(bool *is_online, int count) {
    char *line = NULL;
    size_t size = 0;
    FILE *stream = fopen("/sys/devices/system/cpu/online", "re");
    bool is_known = stream && getline(&line, &size, stream) > 0;
    memset(is_online, !is_known, (size_t)count);
    for (char *rest = is_known ? line : NULL, *range; (range = strsep(&rest, ","));) {
        long first = strtol(range, &range, 10);
        long last = *range == '-' ? strtol(range + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last && cpu < count; cpu++)
            is_online[cpu] = true;
    }
    free(line);
    if (stream)
        fclose(stream);
}

static int open_uevents(void) {
    struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENT_GROUP};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static int open_resume_timer(void) {
    const struct itimerspec never = {.it_value.tv_sec = LONG_MAX};
    int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    if (fd >= 0)
        timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
    return fd;
}

static bool was_cancelled(int timer) {
    uint64_t expirations;
    return read(timer, &expirations, sizeof expirations) < 0 && errno == ECANCELED;
}

/* A uevent starts with ACTION@PATH, and the rest is of no use here. */
static void take_uevent(const struct cpu_watch *watch) {
    static const char prefix[] = "online@/devices/system/cpu/cpu";
    char start[64] = "";
    if (recv(watch->socket, start, sizeof start - 1, 0) < 0 && errno == ENOBUFS)
        watch->came_online(watch->data, ANY_CPU);
    else if (strncmp(start, prefix, strlen(prefix)) == 0)
        watch->came_online(watch->data, (int)strtol(start + strlen(prefix), NULL, 10));
}

static void *watch_cpus(void *data) {
    const struct cpu_watch *watch = data;
    struct pollfd watched[] = {[WATCH_STOP] = {.fd = watch->stop_fd, .events = POLLIN},
                               [WATCH_UEVENTS] = {.fd = watch->socket, .events = POLLIN},
                               [WATCH_RESUME] = {.fd = watch->resume_timer, .events = POLLIN}};
    while (!watched[WATCH_STOP].revents) {
        int ready = poll(watched, WATCH_COUNT, watch->socket < 0 ? POLLING_MS : -1);
        if (ready == 0 || (watched[WATCH_RESUME].revents && was_cancelled(watch->resume_timer)))
            watch->came_online(watch->data, ANY_CPU);
        if (watched[WATCH_UEVENTS].revents)
            take_uevent(watch);
    }
    return NULL;
}

static void close_descriptors(const struct cpu_watch *watch) {
    if (watch->socket >= 0)
        close(watch->socket);
    if (watch->resume_timer >= 0)
        close(watch->resume_timer);
    close(watch->stop_fd);
}

int cpu_watch_start(struct cpu_watch *watch) {
    watch->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (watch->stop_fd < 0)
        return -errno;
    watch->socket = open_uevents();
    watch->resume_timer = open_resume_timer();
    int error = start_quiet_thread(&watch->thread, watch_cpus, watch);
    if (error)
        close_descriptors(watch);
    return -error;
}

void cpu_watch_stop(struct cpu_watch *watch) {
    eventfd_write(watch->stop_fd, 1);
    pthread_join(watch->thread, NULL);
    close_descriptors(watch);
}
