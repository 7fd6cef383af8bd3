/* Attaches to system calls through their perf events, on kernels that preempt programs on raw tracepoints.
 *
 * While a task is preempted within such a program, the kernel skips the program for every other task on that
 * CPU, for whole time slices. The perf events of the same tracepoints run their programs with preemption off.
 * They pass a record rather than the raw arguments, so unless the compiler has made a program for that, an
 * added entry function rebuilds the arguments on its stack. */
#include "runtime/attach/links.h"

#include "compiler/bpf/instruction.h"
#include "compiler/target/kernel.h"
#include "compiler/target/tracefs.h"
#include "runtime/attach/preemption.h"
#include "runtime/load/prologue.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

static const struct syscall_event {
    const char *id_file;
    const char *record, *second_argument; /* the struct, and its member that has that argument */
} entry_event = {"events/raw_syscalls/sys_enter/id", "trace_event_raw_sys_enter", "id"},
  exit_event = {"events/raw_syscalls/sys_exit/id", "trace_event_raw_sys_exit", "ret"};

/* Returns 0 if tracefs does not tell. */
static uint64_t event_id(const struct syscall_event *event) {
    char text[32];
    FILE *stream = tracefs_open(event->id_file);
    if (!stream)
        return 0;
    uint64_t id = fgets(text, sizeof text, stream) ? strtoull(text, NULL, 10) : 0;
    fclose(stream);
    return id;
}

static struct bytecode adapt_to_record(struct arena *arena, const struct bytecode *bytecode,
                                       int second_argument) {
    const int arguments = -2 * (int)sizeof(word);
    const struct bpf_insn entry[] = {
        insn_load(BPF_DW, BPF_REG_0, BPF_REG_1, second_argument),
        insn_store(BPF_DW, BPF_REG_10, arguments + (int)sizeof(word), BPF_REG_0),
        insn_call_helper(BPF_FUNC_get_current_task_btf),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_0),
        insn_call_helper(BPF_FUNC_task_pt_regs),
        insn_store(BPF_DW, BPF_REG_10, arguments, BPF_REG_0),
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, arguments),
        insn_call(2),
        /* A result of 0 would hide the event from everyone else who uses it through perf. */
        insn_alu_immediate(BPF_MOV, BPF_REG_0, 1),
        insn_exit(),
    };
    return bytecode->for_record ? *bytecode->for_record
                                : with_new_entry(arena, bytecode, entry, COUNT_OF(entry));
}

static bool is_tracepoint(const struct event *event, const char *name) {
    return event->kind == EVENT_TRACEPOINT && strcmp(event->tracepoint.name, name) == 0;
}

/* Returns NULL for a hook on any other tracepoint. */
static const struct syscall_event *event_of(const struct hook *hook) {
    if (hook->event.kind == EVENT_SYSCALL_ENTER || is_tracepoint(&hook->event, "sys_enter"))
        return &entry_event;
    return hook->event.kind == EVENT_SYSCALL_EXIT || is_tracepoint(&hook->event, "sys_exit") ? &exit_event
                                                                                             : NULL;
}

bool divert_to_syscall_event(struct attachments *attachments, const struct hook *hook, struct bytecode *code,
                             struct load_request *request) {
    const struct syscall_event *event = event_of(hook);
    if (event && attachments->syscall_route == ROUTE_UNDECIDED)
        attachments->syscall_route =
            kernel_preempts_tracepoints(attachments->target) && event_id(event) ? ROUTE_PERF : ROUTE_RAW;
    uint64_t second_argument;
    if (!event || attachments->syscall_route != ROUTE_PERF ||
        !kernel_member_offset(attachments->target, event->record, event->second_argument, &second_argument))
        return false;
    *code = adapt_to_record(&attachments->arena, code, (int)second_argument);
    request->type = BPF_PROG_TYPE_TRACEPOINT;
    return true;
}

/* The verifier has refused a program that captures the kernel's stack, which needs the real context. */
bool attach_syscall_event(struct attachments *attachments, const struct hook *hook, int program_fd) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT, .config = event_id(event_of(hook)), .disabled = 1};
    if (attachments->syscall_route == ROUTE_PERF && program_fd >= 0 &&
        link_perf_event(attachments, hook, program_fd, &attributes, -1, 0) == 0)
        return true;
    /* All programs on a perf event run together, so a later hook attached there would run before this one.
     * The remaining hooks therefore use raw tracepoints too. */
    attachments->syscall_route = ROUTE_RAW;
    return false;
}
