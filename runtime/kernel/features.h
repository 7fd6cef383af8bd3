/* What the kernel must offer, and this process must hold, for a script to run in the kernel. */
#pragma once

#include <stdbool.h>

/* One sentence that says what is missing and what to do about it, or NULL if nothing is.
 * Call it before maps_open for a program that needs the kernel. */
const char *kernel_obstacle(void);

/* Explains a negative errno value from bpf() or perf_event_open() in the same way. Never returns NULL. */
const char *kernel_error_text(int error);

/* Returns such a sentence if lockdown keeps probes from reading the kernel's memory; otherwise NULL. */
const char *kernel_lockdown(void);

/* Whether a negative errno value says that permission was denied. */
bool is_denial(int error);
/* Whether this process has CAP_SYS_ADMIN and there is no lockdown. If so, a failure means that the kernel
 * lacks a feature. */
bool is_unrestricted(void);

/* Whether the kernel compiles BPF to machine code. */
bool kernel_has_jit(void);
