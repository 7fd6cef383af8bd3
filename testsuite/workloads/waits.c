/* Waits that time out: 7 polls, 6 selects, 5 epolls, 4 futexes, 3 sleeps and 2 waits for a signal.
 * One wait of each kind also ends for another reason. */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec millisecond = {.tv_nsec = 1000000};

/* An idle eventfd can be written and cannot be read. */
static void wait_for_descriptors(void) {
    int idle = eventfd(0, 0);

    struct pollfd polled = {.fd = idle, .events = POLLIN};
    for (int i = 0; i < 6; i++)
        poll(&polled, 1, 1);
    ppoll(&polled, 1, &millisecond, NULL);
    polled.events = POLLOUT;
    poll(&polled, 1, 1000);

    for (int i = 0; i < 5; i++)
        pselect(0, NULL, NULL, NULL, &millisecond, NULL);
#ifdef SYS_select
    syscall(SYS_select, 0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000});
#else
    select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 1000});
#endif
    fd_set writable = {0};
    FD_SET(idle, &writable);
    pselect(idle + 1, NULL, &writable, NULL, NULL, NULL);

    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLOUT};
    for (int i = 0; i < 4; i++)
        epoll_wait(epoll, &event, 1, 1);
    epoll_pwait(epoll, &event, 1, 1, NULL);
    epoll_ctl(epoll, EPOLL_CTL_ADD, idle, &event);
    epoll_wait(epoll, &event, 1, 1000);
}

int main(void) {
    wait_for_descriptors();

    int word = 0;
    for (int i = 0; i < 4; i++)
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &millisecond);
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, &millisecond);

    for (int i = 0; i < 2; i++)
        clock_nanosleep(CLOCK_MONOTONIC, 0, &millisecond, NULL);
    syscall(SYS_nanosleep, &millisecond, NULL);
    nanosleep(&(struct timespec){.tv_nsec = -1}, NULL);

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (int i = 0; i < 2; i++)
        sigtimedwait(&signals, NULL, &millisecond);
    raise(SIGUSR1);
    return sigtimedwait(&signals, NULL, &millisecond) != SIGUSR1;
}
