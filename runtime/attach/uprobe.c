/* Uprobes. From Linux 6.6, all those in a file share one uprobe_multi link; before that, each needs a perf
 * event. Removing a perf event takes the kernel tens of milliseconds, so the link is used even for a single
 * uprobe. */
#include "runtime/attach/attach.h"
#include "runtime/attach/links.h"

#include "runtime/kernel/features.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ATTACH_UPROBE_MULTI = 48,     /* BPF_TRACE_UPROBE_MULTI */
    SEMAPHORE_SHIFT = 32,         /* within a perf event's config, whose bit 0 asks for returns */
    UNSUPPORTED_INSTRUCTION = 524 /* the kernel's own ENOTSUPP */
};

/* The part of union bpf_attr that creates such a link. */
struct link_request {
    uint32_t program_fd, target_fd, attach_type, flags;
    uint64_t path, offsets, semaphore_offsets, cookies;
    uint32_t count, is_return, pid, padding;
};

static int create_link(struct link_request *request) {
    request->attach_type = ATTACH_UPROBE_MULTI;
    int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, request, sizeof *request);
    return fd < 0 ? -errno : fd;
}

/* A kernel that has uprobe_multi refuses a directory with EBADF. Its pid filter must also cover all threads
 * of a process, and not just the first. A kernel in which it does refuses a negative pid before it looks at
 * the path. */
bool kernel_has_uprobe_links(void) {
    struct load_request load = {.type = BPF_PROG_TYPE_KPROBE,
                                .expected_attach_type = (enum bpf_attach_type)ATTACH_UPROBE_MULTI};
    int program_fd = load_empty_program(&load);
    if (program_fd < 0)
        return false;
    uint64_t offset = 0;
    struct link_request request = {
        .program_fd = program_fd, .path = (uintptr_t) "/", .offsets = (uintptr_t)&offset, .count = 1};
    bool has_links = create_link(&request) == -EBADF;
    request.pid = UINT32_MAX;
    has_links = has_links && create_link(&request) == -EINVAL;
    close(program_fd);
    return has_links;
}

static bool is_batched(const struct hook *hook) {
    (void)hook;
    static int has_links = -1;
    if (has_links < 0)
        has_links = kernel_has_uprobe_links();
    return has_links;
}

static int link_hooks(struct attachments *attachments, const struct hook **hooks, size_t count,
                      int program_fd) {
    VECTOR(uint64_t) offsets = {0}, semaphores = {0}, cookies = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < hooks[i]->event.uprobe.offset_count; at++) {
            vector_push(&attachments->arena, &offsets, hooks[i]->event.uprobe.offsets[at]);
            vector_push(&attachments->arena, &semaphores, hooks[i]->event.uprobe.semaphore_offset);
            vector_push(&attachments->arena, &cookies, hooks[i]->site);
        }
    const struct event *event = &hooks[0]->event;
    return keep_link(attachments, hooks[0],
                     create_link(&(struct link_request){.program_fd = program_fd,
                                                        .path = (uintptr_t)event->uprobe.path,
                                                        .offsets = (uintptr_t)offsets.items,
                                                        .semaphore_offsets = (uintptr_t)semaphores.items,
                                                        .cookies = (uintptr_t)cookies.items,
                                                        .count = offsets.count,
                                                        .is_return = event->uprobe.replaces_return_address,
                                                        .pid = event->uprobe.pid}));
}

/* One bad instruction fails the whole link, and the kernel does not say which, so this bisects the list. */
static void link_by_halves(struct attachments *attachments, const struct hook **hooks, size_t count,
                           int program_fd, failure_list *failed) {
    int error = link_hooks(attachments, hooks, count, program_fd);
    if (error && count == 1) {
        vector_push(&attachments->arena, failed, (struct failure){hooks[0], error});
    } else if (error) {
        link_by_halves(attachments, hooks, count / 2, program_fd, failed);
        link_by_halves(attachments, hooks + count / 2, count - count / 2, program_fd, failed);
    }
}

static bool can_share_link(const struct event *a, const struct event *b) {
    return strcmp(a->uprobe.path, b->uprobe.path) == 0 && a->uprobe.pid == b->uprobe.pid &&
           a->uprobe.replaces_return_address == b->uprobe.replaces_return_address;
}

static void attach_batch(struct attachments *attachments, hook_list hooks, int program_fd,
                         failure_list *failed) {
    for (size_t start = 0, end = 1; start < hooks.count; end++)
        if (end == hooks.count || !can_share_link(&hooks.items[start]->event, &hooks.items[end]->event)) {
            link_by_halves(attachments, hooks.items + start, end - start, program_fd, failed);
            start = end;
        }
}

static int attach_uprobe(struct attachments *attachments, const struct hook *hook, int program_fd) {
    static int type;
    if (type <= 0 && (type = perf_source_type("uprobe")) < 0)
        return -EOPNOTSUPP;
    const struct event *event = &hook->event;
    struct perf_event_attr attributes = {
        .type = type,
        .config = event->uprobe.semaphore_offset << SEMAPHORE_SHIFT | event->uprobe.replaces_return_address,
        .uprobe_path = (uintptr_t)event->uprobe.path,
    };
    int error = 0;
    for (size_t i = 0; !error && i < event->uprobe.offset_count; i++) {
        attributes.probe_offset = event->uprobe.offsets[i];
        error = event->uprobe.pid
                    ? link_perf_event(attachments, hook, program_fd, &attributes, event->uprobe.pid, -1)
                    : link_perf_event(attachments, hook, program_fd, &attributes, -1, 0);
    }
    return error;
}

static const char *explain_uprobe(const struct hook *hook, int error) {
    (void)hook;
    switch (-error) {
    case UNSUPPORTED_INSTRUCTION:
    case ENOEXEC:
        return "the kernel cannot probe the instruction there";
    case EOPNOTSUPP:
        return "this kernel was built without CONFIG_UPROBE_EVENTS";
    case EACCES: /* whatever kernel.perf_event_paranoid says */
        return is_unrestricted() ? NULL : "this kernel keeps uprobes for CAP_SYS_ADMIN: run tapster as root";
    case EIO:
        return "the file is on a file system that uprobes do not work on";
    case ENOENT:
        return "the file is gone";
    case ESRCH:
        return "the process has ended";
    default:
        return NULL;
    }
}

const struct attacher uprobe_attacher = {
    .request.type = BPF_PROG_TYPE_KPROBE,
    .newest_first = true,
    .attach = attach_uprobe,
    .is_batched = is_batched,
    .batch_type = ATTACH_UPROBE_MULTI,
    .attach_batch = attach_batch,
    .explain = explain_uprobe,
};
