/* The system calls behind the events of tracefs, such as sys_enter_openat. Those see no 32-bit callers.
 * syscall/provider.c has these functions. */
#pragma once

#include "compiler/probes/provider.h"

/* Returns false if the table of system calls lacks this one. */
bool find_syscall_event(struct probe_context *context, const char *name, struct event *event);
/* A script expression for an argument at the call's entry, counted from 0. */
const char *syscall_register(struct arena *arena, unsigned index);
