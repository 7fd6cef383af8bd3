/* The signals of a run. They are caught, never blocked or ignored, so commands start with the defaults. */
#pragma once

#include <stdbool.h>

/* From here on, SIGINT, SIGTERM, SIGHUP and SIGQUIT ask the run to stop, and the third of them ends the
 * process at once. Any signal, SIGCHLD too, interrupts a wait. The heap must be mapped. */
void signals_catch(void);
/* Call it before the heap is unmapped. */
void signals_restore(void);

/* How many signals have asked the run to stop. */
int signals_stop_requests(void);
/* Ends the process by the last of those signals. */
void signals_repeat_stop(void);
/* Whether SIGCHLD has come since the last call. */
bool signals_take_child_event(void);
