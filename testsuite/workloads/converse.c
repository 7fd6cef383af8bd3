/* converse 4|6 STEP...: talks to itself on the loopback, from port 4002 to port 4001.
 *
 * It is static so that no library opens sockets of its own.
 * cflags: -static
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d", __LINE__))

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static int family;
static union address server_address;
static const struct sockaddr no_address = {.sa_family = AF_UNSPEC};
static char buffer[8192];

static union address loopback(int port) {
    if (family == AF_INET)
        return (union address){.four = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}}};
    return (union address){
        .six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
}

static int bound_socket(int type, int port) {
    int fd = socket(family, type, 0);
    union address address = loopback(port);
    CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
    CHECK(bind(fd, &address.any, sizeof address) == 0);
    return fd;
}

static int connect_to_server(int fd) {
    return connect(fd, &server_address.any, sizeof server_address);
}

static int client, server;

static void open_connection(void) {
    int listener = bound_socket(SOCK_STREAM, 4001);
    client = bound_socket(SOCK_STREAM, 4002);
    CHECK(listen(listener, 1) == 0 && connect_to_server(client) == 0);
    CHECK((server = accept(listener, NULL, NULL)) >= 0 && close(listener) == 0);
    CHECK(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
}

static void stream(void) {
    for (int i = 0; i < 3; i++)
        CHECK(write(client, buffer, 1000) == 1000 && recv(server, buffer, 4096, 0) == 1000);
}

static void vectors(void) {
    struct iovec parts[] = {{buffer, 30}, {buffer, 40}};
    CHECK(writev(client, parts, 2) == 70 && readv(server, parts, 2) == 70);
}

static void send_file(void) {
    CHECK(sendfile(client, open("/proc/self/exe", O_RDONLY), NULL, 100) == 100);
    CHECK(recv(server, buffer, 100, MSG_WAITALL) == 100);
}

static void find_nothing(void) {
    CHECK(recv(server, buffer, 10, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static struct tcp_info client_info(void) {
    struct tcp_info info;
    CHECK(getsockopt(client, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0);
    return info;
}

/* Returns once the server has acknowledged a byte, which it does late. */
static void delay_acknowledgement(void) {
    CHECK(setsockopt(server, IPPROTO_TCP, TCP_QUICKACK, &(int){0}, sizeof(int)) == 0);
    CHECK(write(client, buffer, 1) == 1);
    while (client_info().tcpi_unacked)
        poll(NULL, 0, 5);
    CHECK(read(server, buffer, 1) == 1);
}

static void shell(const char *command) {
    CHECK(system(command) == 0); /* NOLINT(cert-env33-c) */
}

/* The kernel gives up sending a byte again while its first copy is queued, and counts nothing. Then the queue
 * refuses a copy, which does count. */
static void fail_to_resend(void) {
    shell("tc qdisc add dev lo root netem delay 100s");
    CHECK(write(client, buffer, 1) == 1);
    poll(NULL, 0, 600);
    shell("tc qdisc replace dev lo root pfifo limit 0");
    while (!client_info().tcpi_total_retrans)
        poll(NULL, 0, 5);
    shell("tc qdisc delete dev lo root");
    CHECK(read(server, buffer, 1) == 1);
}

/* Queues more than the megabyte that each CPU may keep out of TCP's total. */
static void flood(void) {
    CHECK(setsockopt(client, SOL_SOCKET, SO_SNDBUFFORCE, &(int){4 << 20}, sizeof(int)) == 0);
    while (send(client, buffer, sizeof buffer, MSG_DONTWAIT) > 0)
        continue;
}

static void reset(void) {
    CHECK(connect(client, &no_address, sizeof no_address) == 0 && close(client) == 0 && close(server) == 0);
}

static void finish(void) {
    CHECK(shutdown(client, SHUT_WR) == 0 && read(server, buffer, 1) == 0 && close(server) == 0);
    CHECK(read(client, buffer, 1) == 0 && close(client) == 0);
}

static void be_refused(void) {
    int deaf = bound_socket(SOCK_STREAM, 4001), caller = bound_socket(SOCK_STREAM, 4003);
    CHECK(connect_to_server(caller) < 0 && errno == ECONNREFUSED && close(caller) == 0 && close(deaf) == 0);
}

/* The second caller finds the queue full, and gets in by sending its SYN again. */
static void overflow(void) {
    int listener = bound_socket(SOCK_STREAM, 4001);
    int first = bound_socket(SOCK_STREAM, 4004), second = bound_socket(SOCK_STREAM | SOCK_NONBLOCK, 4005);
    CHECK(listen(listener, 0) == 0 && connect_to_server(first) == 0);
    CHECK(connect_to_server(second) < 0 && errno == EINPROGRESS);
    CHECK(accept(listener, NULL, NULL) >= 0);
    CHECK(accept(listener, NULL, NULL) >= 0 && close(listener) == 0);
}

static void exchange_datagrams(size_t size, unsigned more) {
    int receiver = bound_socket(SOCK_DGRAM, 4001), sender = bound_socket(SOCK_DGRAM, 4002);
    union address from;
    CHECK(sendto(sender, buffer, size, 0, &server_address.any, sizeof server_address) == (ssize_t)size);
    CHECK(recvfrom(receiver, buffer, sizeof buffer, 0, &from.any, &(socklen_t){sizeof from}) ==
          (ssize_t)size);
    if (more) {
        union address to = server_address;
        struct mmsghdr message = {.msg_hdr = {.msg_name = &to,
                                              .msg_namelen = sizeof to,
                                              .msg_iov = &(struct iovec){buffer, 10},
                                              .msg_iovlen = 1}};
        struct mmsghdr messages[] = {message, message, message};
        CHECK(sendmmsg(sender, messages, more, 0) == (int)more);
        CHECK(recvmmsg(receiver, messages, more, 0, NULL) == (int)more);
        CHECK(connect_to_server(sender) == 0 && connect(sender, &no_address, sizeof no_address) == 0);
    }
    CHECK(close(sender) == 0 && close(receiver) == 0);
}

static void datagrams(void) {
    exchange_datagrams(200, 3);
}

static void greet(void) {
    strcpy(buffer, "hello");
    exchange_datagrams(5, 0);
}

static void large_datagram(void) {
    exchange_datagrams(4000, 0);
}

static void send_raw(const unsigned char *packet, size_t size) {
    int fd = socket(AF_INET, SOCK_RAW, IPPROTO_RAW);
    CHECK(sendto(fd, packet, size, 0, &server_address.any, sizeof server_address) > 0 && close(fd) == 0);
}

/* The kernel fills in the length and the checksum. */
#define IP_HEADER(flags, protocol) \
    0x45, 0, 0, 0, 0, 1, flags, 0, 64, protocol, 0, 0, 127, 0, 0, 1, 127, 0, 0, 1

/* Protocol 253 is for experiments, and nothing receives it. */
static void unknown_protocol(void) {
    unsigned char packet[] = {IP_HEADER(0, 253)};
    send_raw(packet, sizeof packet);
}

static void lone_fragment(void) {
    unsigned char packet[28] = {IP_HEADER(0x20, IPPROTO_UDP)};
    send_raw(packet, sizeof packet);
}

/* A SYN from port 4006, where no socket is, so that the listener's answer is reset. */
static void scan(void) {
    int listener = bound_socket(SOCK_STREAM, 4001);
    unsigned char packet[40] = {
        IP_HEADER(0, IPPROTO_TCP), 0x0f, 0xa6, 0x0f, 0xa1, [32] = 0x50, TH_SYN, 0x10, 0, 0x82, 0x99};
    CHECK(listen(listener, 1) == 0);
    send_raw(packet, sizeof packet);
    CHECK(close(listener) == 0);
}

static void bad_socket(void) {
    CHECK(socket(family, SOCK_STREAM, IPPROTO_UDP) < 0);
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"open", open_connection},
    {"stream", stream},
    {"vectors", vectors},
    {"file", send_file},
    {"nothing", find_nothing},
    {"delay", delay_acknowledgement},
    {"reset", reset},
    {"finish", finish},
    {"refused", be_refused},
    {"overflow", overflow},
    {"datagrams", datagrams},
    {"greet", greet},
    {"large", large_datagram},
    {"bad", bad_socket},
    {"unknown", unknown_protocol},
    {"resend", fail_to_resend},
    {"flood", flood},
    {"fragment", lone_fragment},
    {"scan", scan},
};

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    family = strcmp(argv[1], "6") == 0 ? AF_INET6 : AF_INET;
    server_address = loopback(4001);
    for (int i = 2; i < argc; i++) {
        size_t step = 0;
        while (strcmp(steps[step].name, argv[i]) != 0)
            if (++step == sizeof steps / sizeof *steps)
                errx(2, "no step '%s'", argv[i]);
        steps[step].run();
    }
    return 0;
}
