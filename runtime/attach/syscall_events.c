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
#include <unistd.h>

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

/* The verifier refuses a program that
 * captures the kernel's stack, which needs the real context. */
static int load_adapted(const struct maps *maps, const struct hook *hook, int second_argument) {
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
    struct arena scratch = {0};
    struct bytecode adapted = hook->bytecode->for_record
                                  ? *hook->bytecode->for_record
                                  : with_new_entry(&scratch, hook->bytecode, entry, COUNT_OF(entry));
    int fd = load_bytecode(maps, &adapted,
                           &(struct load_request){.type = BPF_PROG_TYPE_TRACEPOINT, .site = hook->site});
    arena_free(&scratch);
    return fd;
}

static bool attach_to_event(struct attachments *attachments, const struct maps *maps, const struct hook *hook,
                            const struct syscall_event *event) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT, .config = event_id(event), .disabled = 1};
    uint64_t second_argument;
    if (!attributes.config ||
        !kernel_member_offset(attachments->target, event->record, event->second_argument, &second_argument))
        return false;
    int fd = load_adapted(maps, hook, (int)second_argument);
    if (fd < 0)
        return false;
    if (link_perf_event(attachments, hook, fd, &attributes, -1, 0)) {
        close(fd);
        return false;
    }
    vector_push(&attachments->arena, &attachments->programs, fd);
    return true;
}

static bool is_tracepoint(const struct event *event, const char *name) {
    return event->kind == EVENT_TRACEPOINT && strcmp(event->tracepoint.name, name) == 0;
}

bool attach_syscall_event(struct attachments *attachments, const struct maps *maps, const struct hook *hook) {
    bool is_entry = hook->event.kind == EVENT_SYSCALL_ENTER || is_tracepoint(&hook->event, "sys_enter");
    if (!is_entry && hook->event.kind != EVENT_SYSCALL_EXIT && !is_tracepoint(&hook->event, "sys_exit"))
        return false;
    if (attachments->syscall_route == ROUTE_UNDECIDED)
        attachments->syscall_route =
            kernel_preempts_tracepoints(attachments->target) ? ROUTE_PERF : ROUTE_RAW;
    if (attachments->syscall_route == ROUTE_PERF &&
        attach_to_event(attachments, maps, hook, is_entry ? &entry_event : &exit_event))
        return true;
    /* All programs on a perf event run together, so a later hook attached there would run before this one.
     * The remaining hooks therefore use raw tracepoints too. */
    attachments->syscall_route = ROUTE_RAW;
    return false;
}
