/* Tracepoints through their perf events, which pass the records that tracefs describes. */
#include "runtime/attach/links.h"

#include "compiler/bpf/instruction.h"
#include "runtime/load/prologue.h"

#include <linux/perf_event.h>

/* A result of 0 would hide the event from everyone else who uses it through perf. */
static struct bytecode keep_event_visible(struct arena *arena, const struct bytecode *bytecode) {
    const struct bpf_insn entry[] = {insn_call(2), insn_alu_immediate(BPF_MOV, BPF_REG_0, 1), insn_exit()};
    return with_new_entry(arena, bytecode, entry, COUNT_OF(entry));
}

/* The program belongs to the tracepoint and not to the perf event, so one event serves all CPUs. */
static int attach_record(struct attachments *attachments, const struct hook *hook, int program_fd) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT, .config = hook->event.tracepoint.id, .disabled = 1};
    return link_perf_event(attachments, hook, program_fd, &attributes, -1, 0);
}

const struct attacher trace_record_attacher = {
    .request.type = BPF_PROG_TYPE_TRACEPOINT,
    .adapt = keep_event_visible,
    .attach = attach_record,
};
