#include "runtime/kernel/seccomp.h"

#include "compiler/arch/machine.h"
#include "compiler/target/kernel.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child's exit status. */
enum finding {
    CALL_IS_HARMLESS = 100, /* the kernel lacks it, or lets it through */
    CALL_IS_FILTERED,
    CALL_IS_HIDDEN, /* a sandbox around tapster hides the answer */
};

static volatile sig_atomic_t has_reached_kernel;

static void note_signal(int number) {
    (void)number;
    has_reached_kernel = true;
}

/* The kernel answers the call with SIGILL unless it comes from the trampoline. */
static bool call_reaches_kernel(void) {
    has_reached_kernel = false;
    syscall(URETPROBE_SYSCALL);
    return has_reached_kernel;
}

static bool forbid_call(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)URETPROBE_SYSCALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(code), code}) == 0;
}

static enum finding try_call(void) {
    sigset_t illegal;
    sigemptyset(&illegal);
    sigaddset(&illegal, SIGILL);
    sigaction(SIGILL, &(struct sigaction){.sa_handler = note_signal}, NULL);
    sigprocmask(SIG_UNBLOCK, &illegal, NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a filter that we inherited may kill */

    if (!call_reaches_kernel())
        return errno == ENOSYS && prctl(PR_GET_SECCOMP) == 0 ? CALL_IS_HARMLESS : CALL_IS_HIDDEN;
    if (!forbid_call())
        return CALL_IS_HIDDEN;
    return call_reaches_kernel() ? CALL_IS_HARMLESS : CALL_IS_FILTERED;
}

static enum finding try_call_in_child(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(try_call());
    int status;
    bool has_ended = child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
    return has_ended && WIFEXITED(status) ? WEXITSTATUS(status) : CALL_IS_HIDDEN;
}

bool seccomp_filters_return_probes(struct target *target) {
    static enum finding finding;
    if (!finding)
        finding = URETPROBE_SYSCALL < 0 ? CALL_IS_HARMLESS : try_call_in_child();
    /* If the test is inconclusive, any kernel that has the call is assumed to filter it. */
    if (finding == CALL_IS_HIDDEN)
        finding = target_symbols_named(target, SYSCALL_SYMBOL_PREFIX "sys_getpid").count &&
                          !target_symbols_named(target, SYSCALL_SYMBOL_PREFIX "sys_uretprobe").count
                      ? CALL_IS_HARMLESS
                      : CALL_IS_FILTERED;
    return finding == CALL_IS_FILTERED;
}
