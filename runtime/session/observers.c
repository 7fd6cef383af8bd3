#include "runtime/session/observers.h"

#include "runtime/kernel/clock.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_MONITORED_ELEMENTS = 10
};

static bool has_prometheus_probe(const struct program *program) {
    vector_each (hook, &program->hooks)
        if (hook->event.kind == EVENT_PROMETHEUS)
            return true;
    return false;
}

/* Adds the loss counters to the metrics. For a script with its own prometheus probes, those that are 0 are
 * left out. */
static void add_losses(const struct observers *observers, struct snapshot *snapshot, bool with_zeroes) {
    uint64_t counts[SESSION_LOSS_COUNT];
    observers->total_losses(observers->session, counts);
    const char *heading = "# HELP " LOSSES_METRIC " What tapster has dropped, skipped or cut short.\n"
                          "# TYPE " LOSSES_METRIC " counter\n";
    if (snapshot->text.count && vector_last(&snapshot->text) != '\n')
        snapshot_printf(snapshot, "\n");
    for (size_t loss = 0; loss < SESSION_LOSS_COUNT; loss++) {
        if (!counts[loss] && !with_zeroes)
            continue;
        snapshot_printf(snapshot, "%s" LOSSES_METRIC "{cause=\"%s\"} %" PRIu64 "\n", heading, loss_name(loss),
                        counts[loss]);
        heading = "";
    }
}

static const char *scrape(void *data, struct snapshot *snapshot) {
    const struct observers *observers = data;
    bool has_probe = has_prometheus_probe(observers->program);
    const char *problem =
        observers->take_snapshot(observers->session, has_probe ? EVENT_PROMETHEUS : EVENT_SNAPSHOT, snapshot);
    snapshot_add_families(snapshot);
    add_losses(observers, snapshot, !has_probe);
    return problem;
}

bool observers_open(struct observers *observers, struct arena *arena, const char *address) {
    observers->server = (struct server){.scrape = scrape, .data = observers, .ready_fd = -1};
    if (!address && has_prometheus_probe(observers->program) && isatty(STDERR_FILENO))
        report_warning(observers->diagnostics, (struct location){0},
                       "the script's prometheus probe runs only with --metrics PORT");
    return !address || server_open(&observers->server, arena, observers->diagnostics, address);
}

static void show_elements(FILE *stream, element_list *elements) {
    sort_elements(elements);
    for (size_t first = 0, end = 0; first < elements->count; first = end) {
        const char *name = elements->items[first].name;
        for (; end < elements->count && strcmp(elements->items[end].name, name) == 0; end++)
            if (end - first < MOST_MONITORED_ELEMENTS)
                print_element(stream, &elements->items[end]);
        if (end - first > MOST_MONITORED_ELEMENTS)
            fprintf(stream, "%s has %zu more elements\n", name, end - first - MOST_MONITORED_ELEMENTS);
    }
}

static void show_status(const struct observers *observers, int64_t uptime_ns) {
    FILE *stream = observers->diagnostics->stream;
    struct snapshot snapshot = {0};
    const char *problem = observers->take_snapshot(observers->session, EVENT_SNAPSHOT, &snapshot);
    fprintf(stream, "--- tapster %d, up %.1f s\n", getpid(), (double)uptime_ns / NS_PER_SECOND);
    if (problem)
        fputs(problem, stream);
    else
        show_elements(stream, &snapshot.elements);
    uint64_t counts[SESSION_LOSS_COUNT];
    observers->total_losses(observers->session, counts);
    report_losses(observers->diagnostics, counts);
    arena_free(&snapshot.arena);
}

void observers_serve(struct observers *observers, int64_t now_ns) {
    server_serve(&observers->server);
    if (!observers->monitor_interval_ns || !observers->diagnostics->stream)
        return;
    int64_t looks_due = (now_ns - observers->start_ns) / observers->monitor_interval_ns;
    if (looks_due > observers->looks)
        show_status(observers, now_ns - observers->start_ns);
    observers->looks = looks_due;
}
