/* Text that arrives on a descriptor, handed to probes by the character or by the line. */
#pragma once

#include "compiler/abi/program.h"

/* How a part of the session has a handler run. */
struct hook_runner {
    /* Once the run is stopping, it runs only EVENT_FILE_REPLY hooks, and returns false for any other. */
    bool (*run)(void *data, const struct hook *hook);
    void *data;
};

/* Set the first three fields and zero the rest. */
struct feed {
    int fd;               /* -1 once its text has ended */
    bool pause_ends_line; /* what was written so far counts as a line, newline or not */
    VECTOR(const struct hook *) hooks;

    char line[MAX_EXCHANGE_LENGTH];
    size_t line_length;
    bool is_line_cut;
};

/* Reads once, and runs the hooks. Call it when the descriptor is ready. */
void feed_serve(struct feed *feed, const struct hook_runner *runner);

/* Leaves text for the next handler's __exchange_take(). The text must have no NUL, and must fit in a
 * string. */
void exchange_put(const char *text, size_t length);
