/* Finds out why the kernel refuses, since its own answer is a bare error number. */
#include "runtime/kernel/features.h"

#include "compiler/bpf/instruction.h"
#include "runtime/kernel/settings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Above this, the kernels of Debian and Ubuntu reserve perf events for CAP_SYS_ADMIN. */
    HIGHEST_UPSTREAM_PARANOIA = 2
};

static bool has_capability(unsigned capability) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

/* Capabilities within a user namespace do not count for BPF. */
static bool is_in_user_namespace(void) {
    const ino_t initial_namespace = 0xeffffffd; /* PROC_USER_INIT_INO */
    struct stat own;
    return stat("/proc/self/ns/user", &own) == 0 && own.st_ino != initial_namespace;
}

/* Sends bpf() an unknown command, to which the kernel itself answers EINVAL. The number is small, as newer
 * kernels take the higher bits for flags. */
static bool seccomp_denies_bpf(void) {
    return prctl(PR_GET_SECCOMP) > 0 && syscall(SYS_bpf, INT16_MAX, NULL, 0) < 0 && errno != EINVAL;
}

static const char *lacking(const char *as_user, const char *as_root) {
    return geteuid() == 0 ? as_root : as_user;
}

#define LACKING(capabilities)                                                                    \
    lacking("this script runs in the kernel, and tapster lacks " capabilities                    \
            ": run it as root, for example with sudo",                                           \
            "this script runs in the kernel, and tapster lacks " capabilities                    \
            ": it is root without them, as in an unprivileged container; run it as root on the " \
            "host, or give the container those capabilities")

const char *kernel_obstacle(void) {
    if (is_in_user_namespace())
        return "this script runs in the kernel, and tapster is in a user namespace, as in a rootless "
               "container, where even root may not use BPF: run it as root on the host";
    bool has_bpf = has_capability(CAP_BPF), has_perfmon = has_capability(CAP_PERFMON);
    if (!has_capability(CAP_SYS_ADMIN) && !(has_bpf && has_perfmon))
        return has_bpf       ? LACKING("CAP_PERFMON")
               : has_perfmon ? LACKING("CAP_BPF")
                             : LACKING("CAP_BPF and CAP_PERFMON");
    if (seccomp_denies_bpf())
        return "this script runs in the kernel, and a seccomp filter, as a container or a service may have, "
               "denies tapster the system call bpf(): run it outside that sandbox";
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        return "/sys/kernel/btf/vmlinux is missing: mount /sys, or boot a kernel built with "
               "CONFIG_DEBUG_INFO_BTF=y";
    return NULL;
}

/* Lockdown withholds bpf_probe_read_kernel, so this tries to load a call to it. securityfs would tell too,
 * but is seldom mounted in a container. */
const char *kernel_lockdown(void) {
    const struct bpf_insn read_nothing[] = {
        insn_alu(BPF_MOV, BPF_REG_1, BPF_REG_10),
        insn_alu_immediate(BPF_ADD, BPF_REG_1, -(int)sizeof(uint64_t)),
        insn_alu_immediate(BPF_MOV, BPF_REG_2, 0),
        insn_alu_immediate(BPF_MOV, BPF_REG_3, 0),
        insn_call_helper(BPF_FUNC_probe_read_kernel),
        insn_exit(),
    };
    int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "tapster", "GPL", read_nothing,
                           sizeof read_nothing / sizeof *read_nothing, NULL);
    if (fd >= 0)
        close(fd);
    return fd == -EINVAL ? "the kernel is locked down, and lets no probe read its memory: boot it with "
                           "lockdown=integrity or less"
                         : NULL;
}

bool is_denial(int error) {
    return error == -EPERM || error == -EACCES;
}

static const char *explain_denial(int error) {
    if (kernel_lockdown())
        return kernel_lockdown();
    if (has_capability(CAP_SYS_ADMIN))
        return "the kernel denied permission even to root: look for a security module, such as SELinux or "
               "AppArmor, or a seccomp filter";
    if (error == -EACCES &&
        kernel_setting("/proc/sys/kernel/perf_event_paranoid", 0) > HIGHEST_UPSTREAM_PARANOIA)
        return "kernel.perf_event_paranoid is above 2, which keeps perf events for CAP_SYS_ADMIN: lower it "
               "to 2, or run tapster as root";
    return "the kernel denied permission, and for this it wants CAP_SYS_ADMIN: run tapster as root";
}

bool is_unrestricted(void) {
    return has_capability(CAP_SYS_ADMIN) && !kernel_lockdown();
}

const char *kernel_error_text(int error) {
    if (is_denial(error))
        return explain_denial(error);
    switch (-error) {
    case ENOSYS:
        return "this kernel lacks BPF or perf events: boot one built with CONFIG_BPF_SYSCALL=y and "
               "CONFIG_BPF_EVENTS=y";
    case EMFILE:
        return "too many open files: raise the hard limit (ulimit -Hn), or probe fewer sites";
    default:
        return strerror(-error);
    }
}

bool kernel_has_jit(void) {
    return kernel_setting("/proc/sys/net/core/bpf_jit_enable", 1);
}
