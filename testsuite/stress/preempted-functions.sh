# shellcheck shell=bash
# on: 6.12 newest
# timeout: 120
# No call of a kernel function is missed where the kernel preempts: threads share a CPU, and a real-time one wakes often.
# shellcheck disable=SC2016 # $ starts the script's variables

mkdir debug
mount -t debugfs none debug
mode=$(sed 's/.*(\(.*\)).*/\1/' debug/sched/preempt)
trap 'echo "$mode" >debug/sched/preempt; umount debug' EXIT
echo full >debug/sched/preempt

# expect_all SCRIPT: it counts each step's call and return, and the kernel skips nothing.
expect_all() {
    run 0 tapster -c 'preempted 4 5000 1000' -e "global calls, returns $1"' probe end { printdln("\n", calls, returns) }'
    read -r steps <stdout
    assert_file stdout <<END
$steps
$steps
$steps
END
    assert_empty stderr
}

# The script's only function.
expect_all 'probe kernel.function("security_task_getpgid") { if (pid() == target()) calls += $p->pid == tid() }
    probe kernel.function("security_task_getpgid").return {
      if (pid() == target()) returns += $return == 0 && $p->pid == tid() && @entry(tid()) == tid() && !user_mode()
    }'

# A function that only tasks call, beside one that the timer's interrupts call during its handlers.
expect_all 'probe kernel.function("__x64_sys_getpgid") { if (pid() == target()) calls++ }
    probe kernel.function("__x64_sys_getpgid").return { if (pid() == target()) returns += $return > 0 }
    probe kernel.function("hrtimer_wakeup") { if (!$timer) println("no timer") }'

# The tracepoints of system calls, by their own names.
expect_all 'probe kernel.trace("sys_enter") { if (pid() == target()) calls += $id == 121 && $regs->di == tid() }
    probe kernel.trace("sys_exit") { if (pid() == target()) returns += $regs->orig_ax == 121 && $ret > 0 }'
