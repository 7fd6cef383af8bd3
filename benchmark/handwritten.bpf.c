/* The benchmark's jobs as one would write them for libbpf. Each program's name starts with its job's. */
#include "benchmark/handwritten.h"

#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <linux/bpf.h>
#include <stddef.h>

#include <bpf/bpf_helpers.h>

#define MAP(name, kind, key_type, value_type) \
    struct {                                  \
        __uint(type, BPF_MAP_TYPE_##kind);    \
        __uint(max_entries, 2048);            \
        __type(key, key_type);                \
        __type(value, value_type);            \
    } name SEC(".maps")

struct text {
    char text[TEXT_SIZE];
};

MAP(by_name, PERCPU_HASH, struct name, struct tally);
MAP(written, PERCPU_HASH, struct name, struct tally);
MAP(traffic, PERCPU_HASH, struct name, struct tally);
MAP(by_text, PERCPU_HASH, struct text, struct tally);
MAP(by_number, PERCPU_HASH, int, struct tally);
MAP(by_waiter, PERCPU_HASH, struct waiter, struct tally);
MAP(buckets, PERCPU_ARRAY, int, struct tally);
MAP(started, HASH, int, long);
MAP(pending, HASH, int, struct call);

struct {
    __uint(type, BPF_MAP_TYPE_STACK_TRACE);
    __uint(max_entries, 2048);
    __uint(key_size, sizeof(int));
    __uint(value_size, sizeof(long[STACK_DEPTH]));
} stack_traces SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, RING_SIZE);
} ring SEC(".maps");

const volatile int target = 0;
char LICENSE[] SEC("license") = "GPL";

static __always_inline int add(void *map, const void *key, long amount) {
    struct tally *tally = bpf_map_lookup_elem(map, key);
    if (tally)
        *tally = (struct tally){tally->count + 1, tally->sum + amount};
    else
        bpf_map_update_elem(map, key, &(struct tally){1, amount}, BPF_ANY);
    return 0;
}

static __always_inline int add_by_name(void *map, long amount) {
    struct name name = {0};
    bpf_get_current_comm(&name, sizeof name);
    return add(map, &name, amount);
}

static __always_inline int is_target(void) {
    return (int)(bpf_get_current_pid_tgid() >> 32) == target;
}

/* The reader polls, so that it is not woken for each record. */
static __always_inline int send(void *record, unsigned size) {
    bpf_ringbuf_output(&ring, record, size, BPF_RB_NO_WAKEUP);
    return 0;
}

SEC("raw_tp/sys_enter") int syscalls_enter(void) {
    return add_by_name(&by_name, 1);
}

SEC("fexit/vfs_read") int bytes_read(const long *context) {
    return context[4] > 0 ? add_by_name(&by_name, context[4]) : 0;
}

SEC("fexit/vfs_read") int statistics_read(const long *context) {
    return add_by_name(&by_name, context[4]);
}

SEC("fentry/security_task_getpgid") int latency_enter(void) {
    int tid = (int)bpf_get_current_pid_tgid();
    long now = (long)bpf_ktime_get_ns();
    bpf_map_update_elem(&started, &tid, &now, BPF_ANY);
    return 0;
}

SEC("fexit/security_task_getpgid") int latency_exit(void) {
    int tid = (int)bpf_get_current_pid_tgid();
    const long *start = bpf_map_lookup_elem(&started, &tid);
    if (!start)
        return 0;
    unsigned long rest = bpf_ktime_get_ns() - *start;
    int bucket = 0;
    for (int shift = 32; shift; shift /= 2)
        if (rest >> shift) {
            rest >>= shift;
            bucket += shift;
        }
    bpf_map_delete_elem(&started, &tid);
    return add(&buckets, &bucket, 1);
}

SEC("fentry/security_task_getpgid") int print_call(void) {
    struct line line = {.tid = (int)bpf_get_current_pid_tgid()};
    bpf_get_current_comm(&line.name, sizeof line.name);
    return send(&line, sizeof line);
}

SEC("raw_tp/sys_enter") int filter_enter(void) {
    return bpf_get_current_pid_tgid() >> 32 == 1 ? add(&buckets, &(int){0}, 1) : 0;
}

SEC("uprobe/./load:serve") int uprobe_serve(const struct pt_regs *registers) {
    struct text request = {0};
    bpf_probe_read_user_str(&request, sizeof request, (const void *)registers->rdi);
    return add(&by_text, &request, 1);
}

SEC("perf_event") int stacks_sample(void *context) {
    if (!is_target())
        return 0;
    int stack = (int)bpf_get_stackid(context, &stack_traces, 0);
    return add(&by_number, &stack, 1);
}

static __always_inline int count_transfer(void *map, long result) {
    struct name name = {0};
    if (!is_target())
        return 0;
    bpf_get_current_comm(&name, sizeof name);
    add(map, &name, result > 0 ? result : 0);
    return add(&traffic, &name, result > 0 ? result : 0);
}

SEC("fexit/vfs_read") int iotop_read(const long *context) {
    return count_transfer(&by_name, context[4]);
}

SEC("fexit/vfs_write") int iotop_write(const long *context) {
    return count_transfer(&written, context[4]);
}

static __always_inline int kind_of_timeout(unsigned long number, long result) {
    enum {
        TIMED_OUT = -110,
        TRY_AGAIN = -11
    };
    if (number == __NR_futex || number == __NR_rt_sigtimedwait)
        return result == (number == __NR_futex ? TIMED_OUT : TRY_AGAIN) ? (int)number : 0;
    int waits = number == __NR_poll || number == __NR_ppoll || number == __NR_select ||
                number == __NR_pselect6 || number == __NR_epoll_wait || number == __NR_epoll_pwait ||
                number == __NR_nanosleep || number == __NR_clock_nanosleep;
    return waits && !result ? (int)number : 0;
}

SEC("tp_btf/sys_exit") int timeouts_exit(const long *context) {
    struct waiter waiter = {
        .pid = target, .kind = kind_of_timeout(((const struct pt_regs *)context[0])->orig_rax, context[1])};
    if (!waiter.kind || !is_target())
        return 0;
    bpf_get_current_comm(&waiter.name, sizeof waiter.name);
    add(&by_waiter, &waiter, 1);
    waiter.kind = 0;
    return add(&by_waiter, &waiter, 1);
}

SEC("tp_btf/sys_enter") int strace_enter(const long *context) {
    if (!is_target())
        return 0;
    const struct pt_regs *registers = (const struct pt_regs *)context[0];
    int tid = (int)bpf_get_current_pid_tgid();
    struct call call = {
        tid, (int)context[1], {(long)registers->rdi, (long)registers->rsi, (long)registers->rdx}, 0, ""};
    if (call.number == __NR_openat)
        bpf_probe_read_user_str(call.path, sizeof call.path, (const void *)call.arguments[1]);
    bpf_map_update_elem(&pending, &tid, &call, BPF_ANY);
    return 0;
}

SEC("tp_btf/sys_exit") int strace_exit(const long *context) {
    int tid = (int)bpf_get_current_pid_tgid();
    struct call *call = is_target() ? bpf_map_lookup_elem(&pending, &tid) : NULL;
    if (!call)
        return 0;
    call->result = context[1];
    send(call, sizeof *call);
    bpf_map_delete_elem(&pending, &tid);
    return 0;
}
