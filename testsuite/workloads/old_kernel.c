/* Preloaded, it makes the kernel refuse what the one of $OLD_KERNEL_LACKS does not have.
 * cflags: -shared -fPIC */
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static bool lacks(const char *feature) {
    const char *lacking = getenv("OLD_KERNEL_LACKS");
    return lacking && strcmp(lacking, feature) == 0;
}

/* Returns an errno value, or 0 to let the kernel answer. */
static int judge(long command, union bpf_attr *request) {
    if (command == BPF_MAP_CREATE)
        return lacks("rings") && request->map_type == BPF_MAP_TYPE_RINGBUF ? EINVAL : 0;
    if (command != BPF_PROG_LOAD)
        return 0;
    if (lacks("fd_array") && request->fd_array)
        return E2BIG;
    if (lacks("sleep") && request->prog_flags & BPF_F_SLEEPABLE)
        return EINVAL;
    struct bpf_insn *code = (void *)request->insns; // NOLINT(performance-no-int-to-ptr)
    int helper = lacks("loop") ? BPF_FUNC_loop : lacks("copy") ? BPF_FUNC_copy_from_user : 0;
    if (!helper)
        return 0;
    static struct bpf_insn changed[1 << 16];
    for (size_t i = 0; i < request->insn_cnt && i < sizeof changed / sizeof *changed; i++) {
        changed[i] = code[i];
        if (code[i].code == (BPF_JMP | BPF_CALL) && !code[i].src_reg && code[i].imm == helper)
            changed[i].imm = 9999;
    }
    request->insns = (unsigned long)changed;
    return 0;
}

long syscall(long number, ...) {
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    int error = number == SYS_bpf ? judge((int)words[0], (void *)words[1]) : 0;
    if (error) {
        errno = error;
        return -1;
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
