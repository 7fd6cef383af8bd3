/* The ssh process that runs tapster on one host, and the lines that come from it. */
#pragma once

#include "runtime/export/escapes.h"

#include <stdbool.h>
#include <sys/types.h>

enum channel {
    CHANNEL_RECORDS,  /* its standard output */
    CHANNEL_MESSAGES, /* its standard error */
    CHANNEL_COUNT,
};

struct connection {
    pid_t pid;
    int lifeline; /* its standard input: a socket, which any thread or signal handler may shut down */
    int fds[CHANNEL_COUNT]; /* -1 once ended */
    byte_list partial_lines[CHANNEL_COUNT];

    const char *unsent; /* the rest of the script, or of the tapster executable being sent */
    _Atomic size_t unsent_size;
};

/* What is wrong with the argument of --remote, or NULL. */
const char *host_problem(const char *host);

/* `command` is for the host's shell. Returns 0 or an errno value. */
int connection_open(struct connection *connection, const char *host, const char *command);
/* Replaces what is yet to be sent. */
void connection_queue(struct connection *connection, const char *bytes, size_t size);
/* Sends as much of `unsent` as fits. */
void connection_send(struct connection *connection);
/* Sends a heartbeat, which tells the host that the run goes on. It may be called from another thread. */
void connection_beat(struct connection *connection);
/* Reads once, and passes on each line that is complete, with its newline if it has one. */
void connection_read(struct connection *connection, struct arena *arena, enum channel channel,
                     void (*take_line)(void *data, const char *line, size_t length), void *data);
/* Waits for ssh, or first kills it, and returns its wait status. */
int connection_close(struct connection *connection, bool by_force);
