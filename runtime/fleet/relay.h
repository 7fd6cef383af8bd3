/* Turns the JSON records of hosts into one output, text or JSON, in which each line names its host. */
#pragma once

#include "runtime/export/escapes.h"
#include "runtime/fleet/merge.h"
#include "runtime/session/session.h"

/* Set the first three fields, and zero the rest. */
struct relay {
    struct arena *arena;
    struct diagnostics *diagnostics;
    const struct run_options *run;

    struct merge merge;
    size_t merged_hosts;
};

/* The relay's state for one host. Set the first two fields, and zero the rest. */
struct speaker {
    struct relay *relay;
    const char *name;

    byte_list line;       /* printed text that waits for its newline */
    element_list results; /* since it stopped tracing */
    bool has_started, has_stopped;
    bool has_finished, has_succeeded; /* it has sent its last record, and what that said */
};

/* For the lines of a host's standard output and standard error. */
void relay_record(void *speaker, const char *line, size_t length);
void relay_message(void *speaker, const char *line, size_t length);
/* Call it once the host has gone. Its results count only if they all arrived. */
void relay_leave(struct speaker *speaker);
void relay_totals(struct relay *relay);
