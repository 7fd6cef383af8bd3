/* Makes calls under a seccomp filter that kills for the system calls of uprobes, as a container's filter does
 * for any that it does not know. With arguments it runs them instead, and lets them add no filter.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CALL_URETPROBE = 335,
    CALL_UPROBE = 336
};

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, skipped) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)

long pick(long number);
long relay(long number);
long padded(long number);

__attribute__((noipa)) long pick(long number) {
    if (number % 2)
        return getppid() ? 3 * number : 0;
    return number / 2;
}

/* relay ends in a jump. In padded, the kernel may put a call in place of either long nop, and at the second
 * the argument lies where that would push its return address. */
#ifdef __x86_64__
__asm__(".text; .globl relay, padded, padding; .type relay, @function; .type padded, @function\n"
        "relay: inc %rdi; jmp pick; .size relay, . - relay\n"
        ".p2align 4; padded: .byte 0x0f, 0x1f, 0x44, 0, 0; mov %rdi, -8(%rsp)\n"
        "padding: .byte 0x0f, 0x1f, 0x44, 0, 0; mov -8(%rsp), %rax; ret; .size padded, . - padded");
#else
__asm__(".text; .globl relay, padded, padding; .type relay, @function; .type padded, @function\n"
        "relay: add x0, x0, 1; b pick; .size relay, . - relay\n"
        "padded: nop; padding: nop; ret; .size padded, . - padded");
#endif

int main(int count, char **arguments) {
    struct sock_filter code[] = {
        LOAD(nr),
        IF_EQUAL(CALL_URETPROBE, 1),
        ANSWER(SECCOMP_RET_KILL_PROCESS),
        IF_EQUAL(CALL_UPROBE, 1),
        ANSWER(SECCOMP_RET_KILL_PROCESS),
        IF_EQUAL(SYS_prctl, 3),
        LOAD(args[0]),
        IF_EQUAL(PR_SET_SECCOMP, 1),
        ANSWER(SECCOMP_RET_ERRNO | EPERM),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) != 0)
        return 1;
    if (count > 1)
        return execvp(arguments[1], arguments + 1);
    long sum = pick(7);
    sum += pick(10);
    sum += relay(1);
    for (long i = 1; i <= 3; i++)
        sum += padded(100 * i);
    printf("sum %ld\n", sum);
}
