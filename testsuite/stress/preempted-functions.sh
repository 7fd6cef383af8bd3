# shellcheck shell=bash
# on: 6.12 newest x86_64
# No call of a kernel function is missed where the kernel preempts: threads share a CPU, and a real-time one wakes often.
# Debian's kernels for arm64 are built without preemption.
# shellcheck disable=SC2016 # $ starts the script's variables

# shellcheck source=testsuite/lib/preemption.sh
. "$TOP/testsuite/lib/preemption.sh"
echo full >debug/sched/preempt

# The script's only function.
expect_all 5000 'probe kernel.function("security_task_getpgid") { if (pid() == target()) calls += $p->pid == tid() }
    probe kernel.function("security_task_getpgid").return {
      if (pid() == target()) returns += $return == 0 && $p->pid == tid() && @entry(tid()) == tid() && !user_mode()
    }'

# A function that only tasks call, beside one that the timer's interrupts call during its handlers.
expect_all 5000 'probe kernel.function("'"$SYS_PREFIX"'getpgid") { if (pid() == target()) calls++ }
    probe kernel.function("'"$SYS_PREFIX"'getpgid").return { if (pid() == target()) returns += $return > 0 }
    probe kernel.function("hrtimer_wakeup") { if (!$timer) println("no timer") }'

# With the functions' addresses hidden. Linux 6.12 then needs fexit for returns, so there both probes count calls.
sysctl -q kernel.kptr_restrict=2
returns='kernel.function("'"$SYS_PREFIX"'getpgid").return'
[[ $PLACE != *6.12 ]] || returns='kernel.function("__x64_sys_getpgid")'
expect_all 2000 'probe kernel.function("'"$SYS_PREFIX"'getpgid") { if (pid() == target()) calls++ }
    probe '"$returns"' { if (pid() == target()) returns++ }'
sysctl -q kernel.kptr_restrict=0

# The tracepoints of system calls, by their own names.
expect_all 5000 'probe kernel.trace("sys_enter") { if (pid() == target()) calls += $id == '"$SYS_GETPGID"' && $regs->'"$SAVED_FIRST"' == tid() }
    probe kernel.trace("sys_exit") { if (pid() == target()) returns += $regs->'"$SAVED_NUMBER"' == '"$SYS_GETPGID"' && $ret > 0 }'

# The same holds for a script in bpftrace's language.
sysctl -q kernel.kptr_restrict=0
run 0 tapster "${PATIENT[@]}" -c 'preempted 4 5000 1000' -e 'fentry:security_task_getpgid /pid == cpid/ { @calls = count(); }
    fexit:security_task_getpgid /pid == cpid && args.p->pid == tid/ { @returns = count(); }'
read -r steps <stdout
assert_match stdout "^@calls: $steps\$"
assert_match stdout "^@returns: $steps\$"
assert_empty stderr
