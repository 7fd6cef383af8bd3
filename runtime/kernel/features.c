/* Finds out why the kernel would refuse, before it does so with a bare error number. */
#include "runtime/kernel/features.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_capability(unsigned capability) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

#define LACKING(capabilities)                                         \
    "this script runs in the kernel, and tapster lacks " capabilities \
    ": run it as root, for example with sudo"

const char *kernel_obstacle(void) {
    bool has_bpf = has_capability(CAP_BPF), has_perfmon = has_capability(CAP_PERFMON);
    if (!has_capability(CAP_SYS_ADMIN) && !(has_bpf && has_perfmon))
        return has_bpf       ? LACKING("CAP_PERFMON")
               : has_perfmon ? LACKING("CAP_BPF")
                             : LACKING("CAP_BPF and CAP_PERFMON");
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return "/sys/kernel/btf/vmlinux is missing: mount /sys, or boot a kernel built with "
               "CONFIG_DEBUG_INFO_BTF=y";
    return NULL;
}

const char *kernel_error_text(int error) {
    switch (-error) {
    case EPERM:
    case EACCES:
        if (!has_capability(CAP_SYS_ADMIN))
            return "the kernel denied permission, and for this it wants CAP_SYS_ADMIN: run tapster as root";
        return "the kernel denied permission: run tapster as the host's root, outside any sandbox, "
               "and with kernel lockdown below 'confidentiality'";
    case ENOSYS:
        return "this kernel lacks BPF or perf events: boot one built with CONFIG_BPF_SYSCALL=y and "
               "CONFIG_BPF_EVENTS=y";
    case EMFILE:
        return "too many open files: raise the hard limit (ulimit -Hn), or probe fewer sites";
    default:
        return strerror(-error);
    }
}
