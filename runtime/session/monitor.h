/* --monitor on a terminal: a panel with the probes and the globals, and SystemTap's keys to control the run.
 */
#pragma once

#include "runtime/output/output.h"

struct monitor;

/* Whether the monitor can have the terminal's keys without taking them from another program. */
bool monitor_can_take_keys(bool has_command);

/* Returns NULL if the terminal is not to be had. Until monitor_close, it stands in for diagnostics->stream.
 */
struct monitor *monitor_open(struct output *output);
void monitor_close(struct monitor *monitor);

/* What a key has left for the caller to do. */
enum monitor_request {
    MONITOR_NOTHING,
    MONITOR_RESET, /* the globals */
    MONITOR_QUIT,
};

enum monitor_request monitor_read_keys(struct monitor *monitor);
/* Sets the title, and the text that follows the list of probes. Both are copied. */
void monitor_set_status(struct monitor *monitor, const char *title, const char *text);
/* Draws the panel if it has changed, or if output has erased it. */
void monitor_draw(struct monitor *monitor, int64_t now_ns);
