/* Which CPUs are online, and a thread that hears when one comes online. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Fills in a flag for each of `count` CPUs. If the kernel does not tell, all are taken to be online. */
void read_online_cpus(bool *is_online, int count);

enum {
    ANY_CPU = -1
};

struct cpu_watch {
    /* Called on the watch's thread. ANY_CPU means that some may have come online unannounced. */
    void (*came_online)(void *data, int cpu);
    void *data;

    int socket, resume_timer, stop_fd;
    pthread_t thread;
};

/* Takes a watch with its first two members set. Returns 0 or a negative errno value. */
int cpu_watch_start(struct cpu_watch *watch);
/* Waits for a call that is under way. */
void cpu_watch_stop(struct cpu_watch *watch);
