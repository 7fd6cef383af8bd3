/* peers 4|6 STEP...: stages troubles of the network on the loopback. Run it in a network namespace of its
 * own.
 *
 * The server has port 4001. Clients have the ports from 4002 on, in the order in which they call.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nss.h>
#include <poll.h>
#include <pthread.h>
#include <resolv.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

enum {
    SERVER_PORT = 4001,
    DELAY_MS = 100
};

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static int family, server_protocol, next_port = SERVER_PORT + 1;
static int listener, client, server;
static char buffer[8192];

static union address loopback(int of_family, int port) {
    if (of_family == AF_INET)
        return (union address){.four = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}}};
    return (union address){
        .six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
}

static int bind_to(int fd, int port) {
    union address address = loopback(family, port);
    return bind(fd, &address.any, sizeof address);
}

static int bound_socket(int type, int port) {
    int fd = socket(family, type, port == SERVER_PORT ? server_protocol : 0);
    CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 && bind_to(fd, port) == 0);
    return fd;
}

static int call(int flags) {
    union address address = loopback(family, SERVER_PORT);
    client = bound_socket(SOCK_STREAM | flags, next_port++);
    return connect(client, &address.any, sizeof address) == 0 ? 0 : errno;
}

static struct tcp_info info_of(int fd) {
    struct tcp_info info;
    CHECK(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0);
    return info;
}

/* The socket then drops every packet that arrives. */
static void deafen(int fd) {
    struct sock_fprog program = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0)};
    CHECK(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0);
}

static void restore_hearing(int fd) {
    CHECK(setsockopt(fd, SOL_SOCKET, SO_DETACH_FILTER, &(int){0}, sizeof(int)) == 0);
}

/* Closing with a reset leaves nothing behind that could send or take a port later. */
static void reset(int fd) {
    CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) == 0);
    CHECK(close(fd) == 0);
}

static void use_mptcp(void) {
    server_protocol = IPPROTO_MPTCP;
}

static void start_listening(void) {
    listener = bound_socket(SOCK_STREAM, SERVER_PORT);
    CHECK(listen(listener, 2) == 0);
}

static void stop_listening(void) {
    CHECK(close(listener) == 0);
}

/* Returns once the connection is in the queue, whose length a listener gives as tcpi_unacked. */
static void arrive(void) {
    unsigned length = info_of(listener).tcpi_unacked;
    CHECK(call(0) == 0);
    while (info_of(listener).tcpi_unacked == length)
        poll(NULL, 0, 1);
}

static void take_call(void) {
    CHECK((server = accept(listener, NULL, NULL)) >= 0);
}

static void delay(void) {
    poll(NULL, 0, DELAY_MS);
}

/* Creates the file `ready`, and waits for a line. */
static void wait_for_test(void) {
    CHECK(close(creat("ready", 0600)) == 0 && getchar() == '\n');
}

static void be_refused(void) {
    CHECK(call(0) == ECONNREFUSED && close(client) == 0);
}

/* The namespace has no route to these addresses, which are reserved for documentation. */
static void find_no_route(void) {
    union address address = loopback(family, 80);
    if (family == AF_INET)
        address.four.sin_addr.s_addr = htonl(0xc0000201);
    else
        memcpy(&address.six.sin6_addr, "\x20\x01\x0d\xb8", 4);
    int fd = socket(family, SOCK_STREAM, 0);
    CHECK(connect(fd, &address.any, sizeof address) < 0 && errno == ENETUNREACH && close(fd) == 0);
}

static void give_up(void) {
    CHECK(call(SOCK_NONBLOCK) == EINPROGRESS);
    delay();
    CHECK(close(client) == 0);
}

static void deafen_listener(void) {
    deafen(listener);
}

static void bind_again(void) {
    int fd = socket(family, SOCK_STREAM, 0);
    CHECK(bind_to(fd, SERVER_PORT) < 0 && errno == EADDRINUSE && close(fd) == 0);
}

/* The client sends 1,300 bytes in three ways, and the server answers with 50. */
static void talk(void) {
    int ends[2];
    CHECK(write(client, buffer, 1000) == 1000 && recv(server, buffer, 10, MSG_PEEK) > 0);
    CHECK(sendfile(client, open("/proc/self/exe", O_RDONLY), NULL, 200) == 200);
    CHECK(recv(server, buffer, 1200, MSG_WAITALL) == 1200);
    CHECK(send(client, buffer, 100, 0) == 100 && pipe(ends) == 0);
    CHECK(splice(server, NULL, ends[1], NULL, 100, 0) == 100);
    CHECK(write(server, buffer, 50) == 50 && read(client, buffer, 50) == 50);
}

static void finish(void) {
    CHECK(shutdown(client, SHUT_WR) == 0 && read(server, buffer, 1) == 0);
    delay();
    CHECK(close(server) == 0 && read(client, buffer, 1) == 0 && close(client) == 0);
}

static void hang_up(void) {
    reset(client);
    CHECK(read(server, buffer, 1) < 0 && errno == ECONNRESET && close(server) == 0);
}

/* Prints how many segments the client had to send again. */
static void lose_data(void) {
    deafen(server);
    CHECK(write(client, buffer, 1) == 1);
    while (!info_of(client).tcpi_total_retrans)
        poll(NULL, 0, 5);
    restore_hearing(server);
    while (info_of(client).tcpi_unacked)
        poll(NULL, 0, 5);
    printf("resent %u\n", info_of(client).tcpi_total_retrans);
    CHECK(read(server, buffer, 1) == 1);
}

/* The client hears no SYN-ACK, until it has repeated its SYN. */
static void lose_synack(void) {
    union address address = loopback(family, SERVER_PORT);
    client = bound_socket(SOCK_STREAM | SOCK_NONBLOCK, next_port++);
    deafen(client);
    CHECK(connect(client, &address.any, sizeof address) < 0 && errno == EINPROGRESS);
    while (!info_of(client).tcpi_total_retrans)
        poll(NULL, 0, 5);
    restore_hearing(client);
    take_call();
}

/* Seven datagrams go to a port without a socket. The last one goes to a socket, which shows that all have
 * arrived. */
static void send_astray(void) {
    int fd = bound_socket(SOCK_DGRAM, next_port);
    for (int i = 0; i <= 7; i++) {
        union address to = loopback(family, i < 7 ? SERVER_PORT : next_port);
        CHECK(sendto(fd, buffer, 1, 0, &to.any, sizeof to) == 1);
    }
    CHECK(read(fd, buffer, 1) == 1 && close(fd) == 0);
}

/* A name server that knows no name, and is slow to say so for those that start with s. */
static void *deny_names(void *socket) {
    for (unsigned char message[512];;) {
        union address from;
        socklen_t size = sizeof from;
        ssize_t length = recvfrom(*(int *)socket, message, sizeof message, 0, &from.any, &size);
        CHECK(length > NS_HFIXEDSZ + 1);
        if (message[NS_HFIXEDSZ + 1] == 's')
            delay();
        HEADER *header = (HEADER *)message;
        header->qr = header->ra = 1;
        header->rcode = ns_r_nxdomain;
        CHECK(sendto(*(int *)socket, message, length, 0, &from.any, size) == length);
    }
}

static void look_up(void) {
    static int name_server;
    pthread_t thread;
    union address four = loopback(AF_INET, SERVER_PORT), own = loopback(family, 0);
    name_server = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(bind(name_server, &four.any, sizeof four) == 0);
    CHECK(pthread_create(&thread, NULL, deny_names, &name_server) == 0);
    CHECK(__nss_configure_lookup("hosts", "dns") == 0 && res_init() == 0);
    _res.nsaddr_list[0] = four.four;
    _res.nscount = 1;

    struct addrinfo *found;
    struct hostent entry, *result;
    int error;
    CHECK(getaddrinfo("slow.test.", NULL, &(struct addrinfo){.ai_family = family}, &found) == EAI_NONAME);
    CHECK(getaddrinfo("127.0.0.1", NULL, NULL, &found) == 0);
    freeaddrinfo(found);
    CHECK(!gethostbyname("none.test.") && gethostbyname2("::1", AF_INET6));
    CHECK(gethostbyname_r("127.0.0.2", &entry, buffer, sizeof buffer, &result, &error) == 0 && result);
    gethostbyname2_r("none.test.", family, &entry, buffer, sizeof buffer, &result, &error);
    gethostbyaddr_r(&four.four.sin_addr, 4, AF_INET, &entry, buffer, sizeof buffer, &result, &error);
    CHECK(getnameinfo(&own.any, sizeof own, buffer, sizeof buffer, NULL, 0, NI_NAMEREQD) == EAI_NONAME);
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"mptcp", use_mptcp},    {"listen", start_listening}, {"unlisten", stop_listening},
    {"arrive", arrive},      {"accept", take_call},       {"delay", delay},
    {"wait", wait_for_test}, {"refused", be_refused},     {"unroutable", find_no_route},
    {"abandon", give_up},    {"deafen", deafen_listener}, {"rebind", bind_again},
    {"talk", talk},          {"finish", finish},          {"reset", hang_up},
    {"lose", lose_data},     {"synack", lose_synack},     {"astray", send_astray},
    {"lookup", look_up},
};

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    /* Each CPU has its own queue for the loopback. On one CPU, packets arrive in the order in which they were
     * sent. */
    CHECK(sched_setaffinity(0, sizeof(cpu_set_t), &(cpu_set_t){{1}}) == 0);
    family = strcmp(argv[1], "6") == 0 ? AF_INET6 : AF_INET;
    for (int i = 2; i < argc; i++) {
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0)
            if (++step == sizeof steps / sizeof *steps)
                errx(2, "no step '%s'", argv[i]);
        steps[step].run();
    }
    return 0;
}
