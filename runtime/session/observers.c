#include "runtime/session/observers.h"

#include "runtime/kernel/clock.h"
#include "runtime/kernel/memory.h"
#include "runtime/lib/pool.h"
#include "runtime/store/growth.h"
#include "runtime/store/run_state.h"

#include <inttypes.h>
#include <stdlib.h>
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
    snapshot_add_families(snapshot, &observers->program->metrics);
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

/* Returns the globals and the losses as text, which the caller frees; or NULL. */
static char *describe_state(const struct observers *observers) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    struct snapshot snapshot = {0};
    const char *problem = observers->take_snapshot(observers->session, EVENT_SNAPSHOT, &snapshot);
    if (problem)
        fputs(problem, stream);
    else
        show_elements(stream, &snapshot.elements);
    arena_free(&snapshot.arena);
    uint64_t counts[SESSION_LOSS_COUNT];
    observers->total_losses(observers->session, counts);
    report_losses(&(struct diagnostics){.stream = stream}, counts);
    fclose(stream);
    return text;
}

static void show_status(const struct observers *observers, int64_t uptime_ns) {
    char *text = describe_state(observers);
    if (!text)
        return;
    struct arena scratch = {0};
    const char *title =
        arena_printf(&scratch, "tapster %d, up %.1f s", getpid(), (double)uptime_ns / NS_PER_SECOND);
    if (observers->monitor) {
        size_t bytes =
            observers->program->heap_size + (POOL->limit - POOL_FAR) + (REF_SPACE - growth_private_start());
        monitor_set_status(
            observers->monitor,
            arena_printf(&scratch, "%s, uid %u, %.1f MiB for globals", title, getuid(), in_mebibytes(bytes)),
            text);
    } else {
        fprintf(observers->diagnostics->stream, "--- %s\n", title);
        print_visibly(observers->diagnostics->stream, text, strlen(text));
    }
    arena_free(&scratch);
    free(text);
}

void observers_start(struct observers *observers, struct output *output, int64_t now_ns) {
    observers->start_ns = now_ns;
    observers->monitor = output ? monitor_open(output) : NULL;
    observers->looks = observers->monitor ? -1 : 0; /* a panel appears at once */
}

void observers_stop(struct observers *observers) {
    if (observers->monitor)
        monitor_close(observers->monitor);
    observers->monitor = NULL;
}

static void reset_globals(const struct observers *observers) {
    struct snapshot unused = {0};
    if (observers->take_snapshot(observers->session, EVENT_RESET, &unused))
        report_warning(observers->diagnostics, (struct location){0}, "the globals may not have been reset");
    arena_free(&unused.arena);
}

void observers_serve(struct observers *observers, int64_t now_ns) {
    server_serve(&observers->server);
    if (!observers->monitor_interval_ns || !observers->diagnostics->stream)
        return;
    enum monitor_request request =
        observers->monitor ? monitor_read_keys(observers->monitor) : MONITOR_NOTHING;
    if (request == MONITOR_QUIT)
        return advance_run_state(STATE_EXITING);
    if (request == MONITOR_RESET)
        reset_globals(observers);
    int64_t looks_due = (now_ns - observers->start_ns) / observers->monitor_interval_ns;
    if (looks_due > observers->looks || request == MONITOR_RESET)
        show_status(observers, now_ns - observers->start_ns);
    observers->looks = looks_due;
}
