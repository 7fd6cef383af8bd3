/* What the kernel must offer, and this process must hold, for a script to run in the kernel. */
#pragma once

/* One sentence that says what is missing and what to do about it, or NULL if nothing is.
 * Call it before maps_open for a program that needs the kernel. */
const char *kernel_obstacle(void);

/* Likewise for a negative errno value from bpf() or perf_event_open(). Never NULL. */
const char *kernel_error_text(int error);
