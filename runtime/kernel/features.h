/* What the kernel must offer, and this process must hold, for a script to run in the kernel. */
#pragma once

#include <stdbool.h>

/* One sentence that says what is missing and what to do about it, or NULL if nothing is.
 * Call it before maps_open for a program that needs the kernel. */
const char *kernel_obstacle(void);

/* Likewise for a negative errno value from bpf() or perf_event_open(). Never NULL. */
const char *kernel_error_text(int error);

/* Likewise if the kernel is locked down so far that probes cannot read its memory; else NULL. */
const char *kernel_lockdown(void);

/* Whether a negative errno value says that permission was denied. */
bool is_denial(int error);
/* Whether this process has CAP_SYS_ADMIN and no lockdown, so that what fails is missing from the kernel. */
bool is_unrestricted(void);
