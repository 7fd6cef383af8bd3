/* Threads that leave every signal to the main one, whose waits a signal must interrupt. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Returns 0 or an errno value. */
static inline int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *data) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
