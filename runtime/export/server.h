/* The HTTP server of --metrics. It has no thread: requests are served within server_serve. */
#pragma once

#include "runtime/export/metrics.h"

/* Set the first two fields, and zero the rest. It must not move while it is open. */
struct server {
    /* Fills in the snapshot's text. Returns NULL, or why there is no exact one. */
    const char *(*scrape)(void *data, struct snapshot *snapshot);
    void *data;

    struct MHD_Daemon *daemon;
    int ready_fd; /* readable when there is work */
};

/* `address` is PORT, HOST:PORT or [IPV6]:PORT. Says where it listens, or returns false after reporting. */
bool server_open(struct server *server, struct arena *arena, struct diagnostics *diagnostics,
                 const char *address);
/* Does not wait. Call it at each tick as well, for its timeouts. */
void server_serve(struct server *server);
void server_close(struct server *server);
