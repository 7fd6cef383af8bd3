#include "runtime/session/signals.h"

#include "compiler/base/arena.h"
#include "runtime/store/run_state.h"

#include <signal.h>

/* timeout(1) sends its signal twice: to the process, and to its group. */
enum {
    REQUESTS_THAT_KILL = 3
};

static volatile sig_atomic_t stop_requests, last_stop_signal, child_event;

static void on_stop(int number) {
    last_stop_signal = number;
    if (++stop_requests >= REQUESTS_THAT_KILL) {
        signal(number, SIG_DFL);
        raise(number);
    }
    /* Tracing stops now, even if the reader is stuck on a full pipe. Begin probes are left to finish. */
    if (run_state() == STATE_RUNNING)
        advance_run_state(STATE_EXITING);
}

static void on_child(int number) {
    (void)number;
    child_event = 1;
}

/* For SIGPIPE and SIGXFSZ, the write then fails with an error. SIGALRM just interrupts it. */
static void on_failed_write(int number) {
    (void)number;
}

static struct caught_signal {
    int number;
    void (*handler)(int);
    struct sigaction previous;
} caught_signals[] = {
    {.number = SIGINT, .handler = on_stop},          {.number = SIGTERM, .handler = on_stop},
    {.number = SIGHUP, .handler = on_stop},          {.number = SIGQUIT, .handler = on_stop},
    {.number = SIGCHLD, .handler = on_child},        {.number = SIGPIPE, .handler = on_failed_write},
    {.number = SIGXFSZ, .handler = on_failed_write}, {.number = SIGALRM, .handler = on_failed_write},
};

void signals_catch(void) {
    sigset_t all_caught;
    sigemptyset(&all_caught);
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaddset(&all_caught, caught_signals[i].number);

    stop_requests = 0;
    child_event = 1; /* a child may have ended already */
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++) {
        struct caught_signal *caught = &caught_signals[i];
        sigaction(caught->number, NULL, &caught->previous);
        bool under_nohup = caught->number == SIGHUP && caught->previous.sa_handler == SIG_IGN;
        struct sigaction action = {.sa_handler = caught->handler,
                                   .sa_mask = all_caught,
                                   .sa_flags = caught->number == SIGALRM ? 0 : SA_RESTART};
        if (!under_nohup)
            sigaction(caught->number, &action, NULL);
    }
    sigprocmask(SIG_UNBLOCK, &all_caught, NULL);
}

void signals_restore(void) {
    for (size_t i = 0; i < COUNT_OF(caught_signals); i++)
        sigaction(caught_signals[i].number, &caught_signals[i].previous, NULL);
}

int signals_stop_requests(void) {
    return stop_requests;
}

void signals_repeat_stop(void) {
    signal(last_stop_signal, SIG_DFL);
    raise(last_stop_signal);
}

bool signals_take_child_event(void) {
    return __atomic_exchange_n(&child_event, 0, __ATOMIC_SEQ_CST);
}
