#include "compiler/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    MOST_THREADS = 64,
    MOST_BUSY_THREADS = 4,
    STACK_SIZE = 256 * 1024,
};

struct queue {
    parallel_work *work;
    void *data;
    size_t count;
    atomic_size_t next;
};

static void *work_off(void *data) {
    struct queue *queue = data;
    for (size_t index; (index = queue->next++) < queue->count;)
        queue->work(queue->data, index);
    return NULL;
}

void run_in_parallel(parallel_work *work, void *data, size_t count, size_t most_threads) {
    pthread_attr_t attributes;
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setsigmask_np(&attributes, &every_signal);

    struct queue queue = {work, data, count, 0};
    pthread_t threads[MOST_THREADS];
    size_t started = 0, wanted = MIN(count, MIN(most_threads, MOST_THREADS));
    while (started + 1 < wanted && pthread_create(&threads[started], &attributes, work_off, &queue) == 0)
        started++;
    work_off(&queue);
    while (started)
        pthread_join(threads[--started], NULL);
    pthread_attr_destroy(&attributes);
}

size_t busy_thread_count(void) {
    cpu_set_t allowed;
    /* The call fails on a host with more CPUs than the set has room for. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? MIN(CPU_COUNT(&allowed), MOST_BUSY_THREADS)
                                                               : MOST_BUSY_THREADS;
}
