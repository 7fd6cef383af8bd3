/* Closes links. That waits for RCU grace periods, so many threads close them in parallel and share the wait.
 *
 * The kernel removes some kinds one at a time, which can take minutes, and no signal ends the wait. So a
 * child process closes a long list. Ctrl-C then only has to stop waiting for that process. */
#include "runtime/attach/links.h"

#include "compiler/base/parallel.h"
#include "compiler/base/progress.h"
#include "runtime/attach/return_pools.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_SLOW_LINKS_IN_PLACE = 8,
};

struct closing {
    const struct attachments *attachments;
    int report_fd; /* gets a byte for each closed link, unless it is -1 */
};

static void close_link(const struct closing *closing, const struct link *link) {
    close(link->fd);
    if (closing->report_fd >= 0)
        send(closing->report_fd, "", 1, MSG_NOSIGNAL);
}

static void close_if_slow(void *data, size_t index) {
    const struct closing *closing = data;
    const struct link *link = &closing->attachments->links.items[index];
    if (!is_on_tracepoint(link))
        close_link(closing, link);
}

static size_t count_slow_links(const struct attachments *attachments) {
    size_t count = 0;
    vector_each (link, &attachments->links)
        count += !is_on_tracepoint(link);
    return count;
}

/* The kernel removes tracepoint links one at a time, under tracepoints_mutex, so threads would only add to
 * the cost. The newest is closed first, because removing the older of a tracepoint's last two links waits for
 * a grace period. */
static void close_all(const struct attachments *attachments, int report_fd) {
    struct closing closing = {.attachments = attachments, .report_fd = report_fd};
    for (size_t i = attachments->links.count; i-- > 0;)
        if (is_on_tracepoint(&attachments->links.items[i]))
            close_link(&closing, &attachments->links.items[i]);
    run_in_parallel(close_if_slow, &closing, attachments->links.count, count_slow_links(attachments));
    remove_return_pools(attachments);
}

static int compare_descriptors(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

/* The child may outlive tapster, and whoever reads tapster's output must not have to wait for it. */
static void close_other_descriptors(struct attachments *attachments, int report_fd) {
    VECTOR(int) kept = {0};
    vector_push(&attachments->arena, &kept, report_fd);
    vector_each (link, &attachments->links)
        if (link->fd >= 0)
            vector_push(&attachments->arena, &kept, link->fd);
    qsort(kept.items, kept.count, sizeof *kept.items, compare_descriptors);
    int first = 0;
    vector_each (fd, &kept) {
        if (*fd > first)
            close_range(first, *fd - 1, 0);
        first = *fd + 1;
    }
    close_range(first, ~0U, 0);
}

/* Only the last close of a link waits, so the child starts once the parent has closed its own descriptors. */
static _Noreturn void close_in_child(struct attachments *attachments, int report_fd) {
    char byte;
    setsid();
    close_other_descriptors(attachments, report_fd);
    TEMP_FAILURE_RETRY(read(report_fd, &byte, 1));
    close_all(attachments, report_fd);
    _exit(EXIT_SUCCESS);
}

/* Returns how many links were left when a signal asked to stop, or 0. */
static size_t await_child(const struct attachments *attachments, pid_t child, int report_fd,
                          int earlier_requests) {
    enum {
        CHECK_MS = 100
    };
    char bytes[256];
    size_t closed = 0, count = attachments->links.count;
    for (ssize_t length = 1; length > 0;) {
        if (attachments->stop_requests() > earlier_requests && closed < count)
            return count - closed;
        progress_count("removing probes", closed, count);
        if (poll(&(struct pollfd){.fd = report_fd, .events = POLLIN}, 1, CHECK_MS) > 0 &&
            (length = read(report_fd, bytes, sizeof bytes)) > 0)
            closed += length;
    }
    waitpid(child, NULL, 0);
    return 0;
}

size_t close_links(struct attachments *attachments, int earlier_requests) {
    int ends[2];
    if (count_slow_links(attachments) <= MOST_SLOW_LINKS_IN_PLACE ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        close_all(attachments, -1);
        return 0;
    }
    pid_t child = fork();
    if (child == 0)
        close_in_child(attachments, ends[1]);
    close(ends[1]);
    size_t left = 0;
    if (child < 0) {
        close_all(attachments, -1);
    } else {
        vector_each (link, &attachments->links)
            close(link->fd);
        shutdown(ends[0], SHUT_WR);
        left = await_child(attachments, child, ends[0], earlier_requests);
    }
    close(ends[0]);
    return left;
}
