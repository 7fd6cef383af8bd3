/* The options that read the globals while the script runs: --metrics and --monitor. */
#pragma once

#include "runtime/export/server.h"
#include "runtime/session/losses.h"
#include "runtime/session/monitor.h"

/* Set the first group of fields, and zero the rest. */
struct observers {
    const struct program *program;
    struct diagnostics *diagnostics;
    int64_t monitor_interval_ns; /* 0 without --monitor */
    /* Runs the handlers of an event into the snapshot. Returns NULL, or why it is not exact. */
    const char *(*take_snapshot)(void *session, enum event_kind kind, struct snapshot *snapshot);
    void (*total_losses)(void *session, uint64_t counts[SESSION_LOSS_COUNT]);
    void *session;

    struct server server;
    struct monitor *monitor; /* if --monitor takes keys */
    int64_t start_ns, looks;
};

/* `address` is that of --metrics, or NULL. Returns false after reporting a failure. */
bool observers_open(struct observers *observers, struct arena *arena, const char *address);
/* These two enclose the time in which probes fire. `output` is NULL unless --monitor is to take keys. */
void observers_start(struct observers *observers, struct output *output, int64_t now_ns);
void observers_stop(struct observers *observers);
/* Call it at each tick, and when server.ready_fd is readable. */
void observers_serve(struct observers *observers, int64_t now_ns);
