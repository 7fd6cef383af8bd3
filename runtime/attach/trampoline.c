/* fentry and fexit: a program is loaded for one function, which it names by its id in BTF. */
#include "runtime/attach/attach.h"
#include "runtime/attach/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static int open_module_types(const char *module) {
    uint32_t id = 0;
    int error;
    while ((error = bpf_btf_get_next_id(id, &id)) == 0) {
        int fd = bpf_btf_get_fd_by_id(id);
        if (fd < 0)
            continue;
        char name[64] = "";
        struct bpf_btf_info info = {.name = (uintptr_t)name, .name_len = sizeof name};
        uint32_t size = sizeof info;
        if (bpf_obj_get_info_by_fd(fd, &info, &size) == 0 && info.kernel_btf && strcmp(name, module) == 0)
            return fd;
        close(fd);
    }
    return error;
}

static void close_descriptor(void *fd) {
    if (*(int *)fd >= 0)
        close(*(int *)fd);
}

static int name_function(struct attachments *attachments, const struct hook *hook,
                         struct load_request *request) {
    const char *module = hook->event.function.module;
    request->attach_btf_id = hook->event.function.btf_id;
    if (!module)
        return 0;
    int *fd = dictionary_get(&attachments->module_types, module);
    if (!fd) {
        fd = arena_new(&attachments->arena, int);
        *fd = open_module_types(module);
        arena_defer(&attachments->arena, close_descriptor, fd);
        dictionary_put(&attachments->arena, &attachments->module_types, module, fd);
    }
    request->attach_btf_object_fd = *fd;
    return *fd < 0 ? *fd : 0;
}

static int attach_trampoline(struct attachments *attachments, const struct hook *hook, int program_fd) {
    return keep_link(attachments, hook, bpf_raw_tracepoint_open(NULL, program_fd));
}

static const char *explain_trampoline(const struct hook *hook, int error) {
    enum {
        KERNEL_ENOTSUPP = 524
    };
    (void)hook;
    switch (-error) {
    case EBUSY:
    case EINVAL:
    case ENOENT:
    case KERNEL_ENOTSUPP:
        return "the kernel does not let this function be traced; try one of its callers";
    case E2BIG:
        return "too many BPF programs are attached to this function";
    default:
        return NULL;
    }
}

/* Returns 0 or a negative errno value. */
static int try_empty_program(struct load_request request) {
    int fd = load_empty_program(&request);
    return fd < 0 ? fd : close(fd);
}

bool kernel_denies_trampoline(uint32_t function_id) {
    struct load_request fentry = fentry_attacher.request;
    fentry.attach_btf_id = function_id;
    return try_empty_program(fentry) == -EPERM && try_empty_program(tracepoint_attacher.request) == 0;
}

#define TRAMPOLINE_ATTACHER(attach_type)                                                   \
    {                                                                                      \
        .request = {.type = BPF_PROG_TYPE_TRACING, .expected_attach_type = (attach_type)}, \
        .newest_first = true, .prepare = name_function, .attach = attach_trampoline,       \
        .explain = explain_trampoline,                                                     \
    }

const struct attacher fentry_attacher = TRAMPOLINE_ATTACHER(BPF_TRACE_FENTRY);
const struct attacher fexit_attacher = TRAMPOLINE_ATTACHER(BPF_TRACE_FEXIT);
