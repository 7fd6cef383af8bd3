/* Each host runs tapster with --format=json and --lifeline. Its lifeline is its standard input, which carries
 * the script and then heartbeats. To stop the run, the lifelines are shut down. The hosts then run their end
 * probes and send their results. */
#include "runtime/fleet/fleet.h"

#include "runtime/fleet/connection.h"
#include "runtime/fleet/delivery.h"
#include "runtime/fleet/relay.h"
#include "runtime/kernel/clock.h"
#include "runtime/kernel/thread.h"
#include "runtime/optional/jansson.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define BEAT_NS NS_PER_SECOND
/* How long to wait for a host's last messages. After that, only a command that outlives the run can be
 * keeping ssh open. */
#define LINGER_NS NS_PER_SECOND

enum {
    LIFELINE_SECONDS = 30,
    TICK_MS = 200,
    REQUESTS_THAT_KILL = 3,         /* as in a local run */
    WATCH_LIFELINE = CHANNEL_COUNT, /* follows the host's channels */
    WATCHES_PER_HOST,
};

struct host {
    const char *address;
    struct connection connection;
    struct speaker speaker;
    struct delivery *delivery;
    const struct parcel *parcel; /* NULL unless the host has asked for tapster */
    int64_t finished_ns;
};

static const struct location nowhere;

/* The signal handler and the thread need these. */
static struct host *hosts;
static size_t host_count;
static volatile sig_atomic_t stop_requests;
static sem_t all_ended;

static void ask_hosts_to_stop(void) {
    for (size_t i = 0; i < host_count; i++)
        shutdown(hosts[i].connection.lifeline, SHUT_WR);
}

static void on_stop(int number) {
    int saved_errno = errno;
    (void)number;
    stop_requests++;
    ask_hosts_to_stop();
    errno = saved_errno;
}

static void catch_signals(void) {
    const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction before;
        sigaction(stops[i], NULL, &before);
        bool under_nohup = stops[i] == SIGHUP && before.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(stops[i], &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
}

/* Sends heartbeats from a thread, so that hosts do not mistake a slow reader of our output for a lost
 * connection. */
static void *beat(void *unused) {
    for (;;) {
        struct timespec due = timespec_of_ns(clock_ns(CLOCK_MONOTONIC) + BEAT_NS);
        if (sem_clockwait(&all_ended, CLOCK_MONOTONIC, &due) == 0)
            return unused;
        for (size_t i = 0; i < host_count; i++)
            connection_beat(&hosts[i].connection);
    }
}

static const char *remote_command(struct arena *arena, const struct fleet_options *options) {
    const char *command = arena_printf(arena, "%s --format=json --lifeline=%d",
                                       options->program ? options->program : "tapster", LIFELINE_SECONDS);
    vector_each (argument, &options->arguments)
        command = arena_printf(arena, "%s %s", command, shell_quoted(arena, *argument));
    command = arena_printf(arena, "%s --", command);
    vector_each (argument, options->script_arguments)
        command = arena_printf(arena, "%s %s", command, shell_quoted(arena, *argument));
    return command;
}

static void start_hosts(struct relay *relay, const struct fleet_options *options,
                        const struct source *script) {
    struct arena *arena = relay->arena;
    size_t greeting_size = strlen(script->name) + 1 + script->length + 1;
    char *greeting = arena_alloc(arena, greeting_size);
    memcpy(stpcpy(greeting, script->name) + 1, script->text, script->length);
    struct delivery *delivery = arena_new(arena, struct delivery);
    *delivery = (struct delivery){.arena = arena, .greeting = {greeting, greeting_size}};
    const char *command = delivery_command(delivery, remote_command(arena, options));
    hosts = arena_array(arena, struct host, options->hosts.count);
    for (size_t i = 0; i < options->hosts.count; i++) {
        struct host *host = &hosts[i];
        host->address = options->hosts.items[i];
        host->delivery = delivery;
        host->speaker.relay = relay;
        host->speaker.name = options->numbers_hosts ? arena_printf(arena, "%zu", i) : host->address;
        int error = connection_open(&host->connection, host->address, command);
        if (error) {
            report_error(relay->diagnostics, nowhere, "%s: cannot run ssh: %s", host->address,
                         strerror(error));
            continue;
        }
        connection_queue(&host->connection, greeting, greeting_size);
    }
    host_count = options->hosts.count;
}

static void end_host(struct host *host, bool by_force) {
    struct speaker *speaker = &host->speaker;
    struct diagnostics *diagnostics = speaker->relay->diagnostics;
    int status = connection_close(&host->connection, by_force);
    relay_leave(speaker);
    fflush(speaker->relay->run->output->file);
    if (speaker->has_finished && !speaker->has_succeeded)
        report_error(diagnostics, nowhere, "%s: the script failed there", host->address);
    else if (!speaker->has_finished && speaker->has_started)
        report_error(diagnostics, nowhere, "%s: the connection was lost, and the results with it",
                     host->address);
    else if (!speaker->has_finished && host->parcel && host->parcel->problem)
        report_error(diagnostics, nowhere, "%s: %s", host->address, host->parcel->problem);
    else if (!speaker->has_finished && WIFEXITED(status))
        report_error(diagnostics, nowhere, "%s: tapster did not start there; ssh ended with status %d",
                     host->address, WEXITSTATUS(status));
    else if (!speaker->has_finished)
        report_error(diagnostics, nowhere, "%s: ssh was ended before tracing began", host->address);
}

static void take_record(void *data, const char *line, size_t length) {
    struct host *host = data;
    bool may_ask = !host->parcel && !host->speaker.has_started;
    if (may_ask && (host->parcel = delivery_answer(host->delivery, line, length)))
        connection_queue(&host->connection, host->parcel->bytes.start, host->parcel->bytes.size);
    else
        relay_record(&host->speaker, line, length);
}

static void serve_host(struct host *host, const struct pollfd *watched) {
    struct connection *connection = &host->connection;
    struct speaker *speaker = &host->speaker;
    if (watched[WATCH_LIFELINE].revents)
        connection_send(connection);
    if (watched[CHANNEL_RECORDS].revents)
        connection_read(connection, speaker->relay->arena, CHANNEL_RECORDS, take_record, host);
    if (watched[CHANNEL_MESSAGES].revents)
        connection_read(connection, speaker->relay->arena, CHANNEL_MESSAGES, relay_message, speaker);

    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (speaker->has_finished && !host->finished_ns)
        host->finished_ns = now_ns;
    bool has_lingered =
        host->finished_ns && now_ns - host->finished_ns > LINGER_NS && !watched[CHANNEL_MESSAGES].revents;
    if (connection->fds[CHANNEL_RECORDS] < 0 && connection->fds[CHANNEL_MESSAGES] < 0)
        end_host(host, false);
    else if (has_lingered || stop_requests >= REQUESTS_THAT_KILL)
        end_host(host, true);
}

/* Returns false once no host is left. */
static bool serve_hosts(struct stream *output, struct pollfd *watched) {
    bool is_any_left = false;
    for (size_t i = 0; i < host_count; i++) {
        const struct connection *connection = &hosts[i].connection;
        struct pollfd *own = watched + i * WATCHES_PER_HOST;
        for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
            own[channel] = (struct pollfd){.fd = connection->fds[channel], .events = POLLIN};
        bool must_send = connection->pid && connection->unsent_size;
        own[WATCH_LIFELINE] = (struct pollfd){.fd = must_send ? connection->lifeline : -1, .events = POLLOUT};
        is_any_left |= connection->pid != 0;
    }
    if (!is_any_left)
        return false;
    struct pollfd *closing = watched + host_count * WATCHES_PER_HOST;
    *closing = (struct pollfd){.fd = output->error ? -1 : output->fd};
    poll(watched, closing + 1 - watched, TICK_MS);

    for (size_t i = 0; i < host_count; i++)
        if (hosts[i].connection.pid)
            serve_host(&hosts[i], watched + i * WATCHES_PER_HOST);
    fflush(output->file);
    if (closing->revents)
        output->error = EPIPE;
    if (output->error)
        ask_hosts_to_stop();
    return true;
}

static bool check_request(struct diagnostics *diagnostics, const struct fleet_options *options,
                          const struct source *script) {
    unsigned errors_before = diagnostics->errors;
    vector_each (host, &options->hosts)
        if (host_problem(*host))
            report_error(diagnostics, nowhere, "--remote %s is not supported: %s", *host,
                         host_problem(*host));
    if (strlen(script->text) != script->length)
        report_error(diagnostics, (struct location){script, strlen(script->text), 1},
                     "the script holds a NUL byte");
    return diagnostics->errors == errors_before && load_library(&jansson_library, diagnostics);
}

bool run_fleet(struct arena *arena, struct diagnostics *diagnostics, const struct fleet_options *options,
               const struct source *script, const struct run_options *run) {
    unsigned errors_before = diagnostics->errors;
    if (!check_request(diagnostics, options, script))
        return false;
    if (run->on_armed)
        run->on_armed(diagnostics, run);
    struct relay relay = {.arena = arena, .diagnostics = diagnostics, .run = run};
    start_hosts(&relay, options, script);
    catch_signals();
    pthread_t thread;
    sem_init(&all_ended, 0, 0);
    bool is_beating = start_quiet_thread(&thread, beat, NULL) == 0;

    struct pollfd *watched = arena_array(arena, struct pollfd, host_count * WATCHES_PER_HOST + 1);
    while (serve_hosts(run->output, watched))
        continue;
    sem_post(&all_ended);
    if (is_beating)
        pthread_join(thread, NULL);
    size_t asked = host_count;
    host_count = 0;

    relay_totals(&relay);
    fflush(run->output->file);
    if (relay.merge.elements.count && relay.merged_hosts < asked)
        report_error(diagnostics, nowhere, "the totals cover only %zu of %zu hosts", relay.merged_hosts,
                     asked);
    return diagnostics->errors == errors_before;
}
