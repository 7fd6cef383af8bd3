#include "runtime/export/server.h"

#include "runtime/optional/microhttpd.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 32,
    IDLE_SECONDS = 30
};

static const struct location nowhere;

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *text,
                               size_t length) {
    struct MHD_Response *response =
        microhttpd.MHD_create_response_from_buffer(length, (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    microhttpd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                       "text/plain; version=0.0.4; charset=utf-8");
    microhttpd.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = microhttpd.MHD_queue_response(connection, status, response);
    microhttpd.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why) {
    return respond(connection, status, why, strlen(why));
}

/* NOLINTBEGIN(readability-non-const-parameter): the library sets the signature */
static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request) {
    (void)version, (void)upload, (void)upload_size, (void)request;
    struct server *server = data;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served\n");
    if (strcmp(path, "/metrics") != 0 && strcmp(path, "/") != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "the metrics are at /metrics\n");

    struct snapshot snapshot = {0};
    const char *problem = server->scrape(server->data, &snapshot);
    enum MHD_Result result = problem
                                 ? refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, problem)
                                 : respond(connection, MHD_HTTP_OK, snapshot.text.items, snapshot.text.count);
    arena_free(&snapshot.arena);
    return result;
}
/* NOLINTEND(readability-non-const-parameter) */

static int listen_at(const struct addrinfo *address) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Returns NULL with `fd` set, or what went wrong. */
static const char *open_socket(struct arena *arena, const char *address, int *fd) {
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    const char *host =
        colon && colon > address ? arena_strndup(arena, address, colon - address) : "127.0.0.1";
    if (host[0] == '[' && host[strlen(host) - 1] == ']')
        host = arena_strndup(arena, host + 1, strlen(host) - 2);
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
        return "it takes PORT or ADDRESS:PORT, with a port up to 65535";

    struct addrinfo *addresses;
    int error = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        return gai_strerror(error);
    *fd = listen_at(addresses);
    const char *problem = *fd < 0 ? strerror(errno) : NULL;
    freeaddrinfo(addresses);
    return problem;
}

/* The port may be one that the kernel chose. */
static void announce(FILE *stream, int fd) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0)
        fprintf(stream, "tapster: serving http://%s%s%s:%s/metrics\n", strchr(host, ':') ? "[" : "", host,
                strchr(host, ':') ? "]" : "", port);
}

bool server_open(struct server *server, struct arena *arena, struct diagnostics *diagnostics,
                 const char *address) {
    if (!load_library(&microhttpd_library, diagnostics))
        return false;
    int fd = -1;
    const char *problem = open_socket(arena, address, &fd);
    if (!problem)
        server->daemon = microhttpd.MHD_start_daemon(
            MHD_USE_EPOLL, 0, NULL, NULL, answer, server, MHD_OPTION_LISTEN_SOCKET, fd,
            MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
            MHD_OPTION_END);
    if (!server->daemon) {
        report_error(diagnostics, nowhere, "cannot serve --metrics %s: %s", address,
                     problem ? problem : "the HTTP server did not start");
        return false;
    }
    server->ready_fd = microhttpd.MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    announce(diagnostics->stream, fd);
    return true;
}

void server_serve(struct server *server) {
    if (server->daemon)
        microhttpd.MHD_run(server->daemon);
}

void server_close(struct server *server) {
    if (server->daemon)
        microhttpd.MHD_stop_daemon(server->daemon);
    server->daemon = NULL;
}
