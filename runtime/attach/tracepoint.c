/* Raw tracepoints: one attachment for the whole system, with the arguments as the kernel passes them. */
#include "runtime/attach/links.h"

#include <bpf/bpf.h>
#include <errno.h>

static int attach_tracepoint(struct attachments *attachments, const struct hook *hook, int program_fd) {
    const char *name = hook->event.kind == EVENT_SYSCALL_ENTER  ? "sys_enter"
                       : hook->event.kind == EVENT_SYSCALL_EXIT ? "sys_exit"
                                                                : hook->event.tracepoint.name;
    return keep_link(attachments, hook, bpf_raw_tracepoint_open(name, program_fd));
}

static const char *explain_tracepoint(const struct hook *hook, int error) {
    (void)hook;
    return error == -ENOENT ? "this kernel does not offer the tracepoint to BPF" : NULL;
}

const struct attacher tracepoint_attacher = {
    .request.type = BPF_PROG_TYPE_RAW_TRACEPOINT,
    .divert = divert_to_syscall_event,
    .attach_diverted = attach_syscall_event,
    .attach = attach_tracepoint,
    .explain = explain_tracepoint,
};
