#include "runtime/fleet/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_RUN = 127,
    LONGEST_LINE = 1 << 24,
};

static bool is_this_host(const char *host) {
    return strncmp(host, "direct:", strlen("direct:")) == 0;
}

const char *host_problem(const char *host) {
    bool is_url = strstr(host, "://") || strncmp(host, "unix:", strlen("unix:")) == 0;
    if (is_url && !is_this_host(host) && strncmp(host, "ssh://", strlen("ssh://")) != 0)
        return "hosts are reached only by ssh";
    return !*host || *host == '-' ? "that is no host" : NULL;
}

/* ssh does not handle signals that it finds ignored. So the connection survives Ctrl-C, and can still bring
 * the results. */
_Noreturn static void become_ssh(const int ends[3], const char *host, const char *command) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(ends[fd], fd);
    const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        signal(stops[i], SIG_IGN);
    if (is_this_host(host))
        execl(_PATH_BSHELL, "sh", "-c", command, NULL);
    else
        execlp("ssh", "ssh", "-T", "-oConnectTimeout=15", "-oServerAliveInterval=10", "--", host, command,
               NULL);
    dprintf(STDERR_FILENO, "cannot run ssh: %s\n", strerror(errno));
    _exit(STATUS_NOT_RUN);
}

int connection_open(struct connection *connection, const char *host, const char *command) {
    int ours[3] = {-1, -1, -1};
    int theirs[3] = {-1, -1, -1};
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(ours) && !error; i++) {
        int pair[2] = {-1, -1};
        error = (i == STDIN_FILENO ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                                   : pipe2(pair, O_CLOEXEC)) < 0
                    ? errno
                    : 0;
        ours[i] = pair[0];
        theirs[i] = pair[1];
    }
    pid_t pid = error ? -1 : fork();
    if (pid == 0)
        become_ssh(theirs, host, command);
    error = pid < 0 && !error ? errno : error;
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        close(theirs[i]);
        if (error) {
            close(ours[i]);
            ours[i] = -1;
        }
    }
    connection->pid = error ? 0 : pid;
    connection->lifeline = ours[STDIN_FILENO];
    connection->fds[CHANNEL_RECORDS] = ours[STDOUT_FILENO];
    connection->fds[CHANNEL_MESSAGES] = ours[STDERR_FILENO];
    return error;
}

/* Keeps a heartbeat from landing in the middle of queued data. */
static pthread_mutex_t queueing = PTHREAD_MUTEX_INITIALIZER;

void connection_queue(struct connection *connection, const char *bytes, size_t size) {
    pthread_mutex_lock(&queueing);
    connection->unsent = bytes;
    connection->unsent_size = size;
    pthread_mutex_unlock(&queueing);
}

void connection_send(struct connection *connection) {
    ssize_t sent =
        send(connection->lifeline, connection->unsent, connection->unsent_size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0) /* a lasting failure will show as the end of ssh's output */
        sent = errno == EAGAIN || errno == EINTR ? 0 : (ssize_t)connection->unsent_size;
    connection->unsent += sent;
    connection->unsent_size -= sent;
}

void connection_beat(struct connection *connection) {
    pthread_mutex_lock(&queueing);
    if (!connection->unsent_size)
        send(connection->lifeline, "\n", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    pthread_mutex_unlock(&queueing);
}

void connection_read(struct connection *connection, struct arena *arena, enum channel channel,
                     void (*take_line)(void *data, const char *line, size_t length), void *data) {
    byte_list *line = &connection->partial_lines[channel];
    char bytes[1 << 16];
    ssize_t count = TEMP_FAILURE_RETRY(read(connection->fds[channel], bytes, sizeof bytes));
    for (ssize_t i = 0; i < count; i++) {
        vector_push(arena, line, bytes[i]);
        if (bytes[i] == '\n' || line->count == LONGEST_LINE) {
            take_line(data, line->items, line->count);
            line->count = 0;
        }
    }
    if (count > 0)
        return;
    if (line->count)
        take_line(data, line->items, line->count);
    close(connection->fds[channel]);
    connection->fds[channel] = -1;
}

int connection_close(struct connection *connection, bool by_force) {
    int status = 0;
    if (by_force)
        kill(connection->pid, SIGKILL);
    shutdown(connection->lifeline, SHUT_WR);
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (connection->fds[channel] >= 0)
            close(connection->fds[channel]);
        connection->fds[channel] = -1;
    }
    TEMP_FAILURE_RETRY(waitpid(connection->pid, &status, 0));
    connection->pid = 0;
    return status;
}
