/* Attaches the hooks that the kernel fires, and detaches them. Hooks of SITE_FROM_SESSION events are left
 * alone.
 *
 * Only file descriptors keep a hook attached, so nothing outlives the process. */
#pragma once

#include "runtime/attach/misses.h"
#include "runtime/load/load.h"

struct attachments;

/* Starts to load the programs of all kernel hooks, in the background. `stop_requests` counts the signals that
 * have asked to stop. */
struct attachments *load_program(const struct program *program, const struct maps *maps,
                                 struct diagnostics *diagnostics, int (*stop_requests)(void));
void await_programs(struct attachments *attachments);
/* Attaches every kernel hook, once the programs are loaded. Hooks that are allowed to fail only cause a
 * warning with their count. On any other failure it reports why, frees the attachments and returns false, as
 * it does after a request to stop. From verbosity 3, it prints the verifier's log for a refused program. */
bool attach_program(struct attachments *attachments, const struct program *program, int verbosity);

/* The totals so far. */
struct kernel_misses attachments_misses(const struct attachments *attachments);

/* Detaches and frees. A handler that had started may still be running. NULL is allowed. A further signal to
 * stop leaves a slow removal to a process in the background. */
void detach_program(struct attachments *attachments);

/* load_bytecode, with any failure reported as attach_program does. */
int load_or_report(const struct maps *maps, const struct bytecode *bytecode,
                   const struct load_request *request, struct diagnostics *diagnostics, int verbosity);

/* Whether the kernel denies fentry but allows other tracing programs, as some hardened kernels do. For
 * options.denies_trampoline. */
bool kernel_denies_trampoline(uint32_t function_id);
/* Whether this process may not open a kprobe's perf event. For options.denies_kprobes. */
bool kernel_denies_kprobes(void);
/* For options.is_unique_symbol. It is false if the kernel cannot tell. */
bool is_unique_kernel_symbol(const char *name);
/* Whether one link can hold all the uprobes of a file. */
bool kernel_has_uprobe_links(void);
/* Whether a program on a tracepoint may sleep, and so can fault in the strings of a system call. */
bool kernel_has_sleepable_tracepoints(void);
/* For options.read_kernel. */
bool read_kernel_memory(struct target *target, uint64_t address, void *buffer, size_t size);
