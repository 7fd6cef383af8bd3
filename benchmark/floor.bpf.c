/* For each job, empty programs on the cheapest hooks that could do it. No tracer can cost less. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define EMPTY(name, hook)      \
    SEC(hook) int name(void) { \
        return 0;              \
    }

char LICENSE[] SEC("license") = "GPL";

EMPTY(syscalls_enter, "raw_tp/sys_enter")
EMPTY(bytes_read, "fexit/vfs_read")
EMPTY(statistics_read, "fexit/vfs_read")
EMPTY(latency_enter, "fentry/security_task_getpgid")
EMPTY(latency_exit, "fexit/security_task_getpgid")
EMPTY(print_call, "fentry/security_task_getpgid")
EMPTY(filter_enter, "raw_tp/sys_enter")
EMPTY(uprobe_serve, "uprobe/./load:serve")
EMPTY(stacks_sample, "perf_event")
EMPTY(iotop_exit, "raw_tp/sys_exit")
EMPTY(timeouts_exit, "raw_tp/sys_exit")
EMPTY(strace_exit, "raw_tp/sys_exit")

/* A kernel that preempts the programs above skips them for other tasks meanwhile. These hooks run with
 * preemption off. */
EMPTY(lossless_syscalls_enter, "tracepoint/raw_syscalls/sys_enter")
EMPTY(lossless_bytes_read, "kretprobe.multi/vfs_read")
EMPTY(lossless_statistics_read, "kretprobe.multi/vfs_read")
EMPTY(lossless_latency_enter, "kprobe.multi/security_task_getpgid")
EMPTY(lossless_latency_exit, "kretprobe.multi/security_task_getpgid")
EMPTY(lossless_print_call, "kprobe.multi/security_task_getpgid")
EMPTY(lossless_filter_enter, "tracepoint/raw_syscalls/sys_enter")
EMPTY(lossless_iotop_exit, "tracepoint/raw_syscalls/sys_exit")
EMPTY(lossless_timeouts_exit, "tracepoint/raw_syscalls/sys_exit")
EMPTY(lossless_strace_exit, "tracepoint/raw_syscalls/sys_exit")

EMPTY(start_tracepoint, "raw_tp/sched_switch")
EMPTY(start_function, "fentry/vfs_read")
EMPTY(start_syscalls, "raw_tp/sys_enter")
EMPTY(start_libc, "uprobe//usr/lib/x86_64-linux-gnu/libc.so.6:getppid")
EMPTY(start_profile, "perf_event")
