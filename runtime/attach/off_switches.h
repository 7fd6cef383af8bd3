/* Spares the host the cost of hooks whose condition can never hold again. */
#pragma once

struct attachments;

/* Detaches one hook on a tracepoint or on system calls that the script has turned off for good, if there is
 * one. Call it only after the begin probes. */
void detach_switched_off_hook(struct attachments *attachments);
