/* The session's part in the flight recorder (runtime/output/recorder.h): the signal that asks for a dump, and
 * the heading that says what a dump lacks. Without a recorder, these functions do nothing. */
#pragma once

#include "runtime/output/output.h"
#include "runtime/session/losses.h"

struct flight {
    struct output *output;
    void (*total_losses)(void *session, uint64_t counts[SESSION_LOSS_COUNT]);
    void *session;
};

/* From here on, SIGUSR1 and SIGUSR2 no longer end the process. */
void flight_open(struct flight *flight);
/* Whether one of those signals has come since the last call. */
bool flight_take_signal(void);
/* Makes the last dump. Call it after the loss report. Returns false if the dump failed. */
bool flight_close(struct flight *flight);
