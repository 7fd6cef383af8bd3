/* Keeps links and closes them. Closing a link waits for RCU grace periods, so many threads close them in
 * parallel and share the wait. */
#include "runtime/attach/links.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_CLOSERS = 64,
    CLOSER_STACK_SIZE = 64 * 1024
};

int keep_link(struct attachments *attachments, const struct hook *hook, int fd) {
    if (fd < 0)
        return fd;
    vector_push(&attachments->arena, &attachments->links,
                (struct link){fd, hook->event.kind, hook->off_switch});
    return 0;
}

struct closing {
    const struct attachments *attachments;
    atomic_size_t next;
};

static void *close_some(void *data) {
    struct closing *closing = data;
    for (size_t i; (i = closing->next++) < closing->attachments->links.count;)
        close(closing->attachments->links.items[i].fd);
    return NULL;
}

bool is_on_tracepoint(const struct link *link) {
    return link->kind >= EVENT_TRACEPOINT && link->kind <= EVENT_SYSCALL_EXIT;
}

/* The kernel removes tracepoint links one at a time, under tracepoints_mutex, so threads would only add to
 * the cost. The newest is closed first, because removing the older of a tracepoint's last two links waits for
 * a grace period. */
static void close_tracepoints(struct attachments *attachments) {
    for (size_t i = attachments->links.count; i-- > 0;)
        if (is_on_tracepoint(&attachments->links.items[i]))
            close(attachments->links.items[i].fd);
    size_t left = 0;
    vector_each (link, &attachments->links)
        if (!is_on_tracepoint(link))
            attachments->links.items[left++] = *link;
    attachments->links.count = left;
}

void close_links(struct attachments *attachments) {
    close_tracepoints(attachments);
    struct closing closing = {.attachments = attachments};
    pthread_attr_t attributes;
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, CLOSER_STACK_SIZE);
    pthread_attr_setsigmask_np(&attributes, &every_signal);

    pthread_t threads[MOST_CLOSERS];
    size_t started = 0;
    while (started < MOST_CLOSERS && started + 1 < attachments->links.count &&
           pthread_create(&threads[started], &attributes, close_some, &closing) == 0)
        started++;
    close_some(&closing);
    while (started)
        pthread_join(threads[--started], NULL);
    pthread_attr_destroy(&attributes);
    attachments->links.count = 0;
}
