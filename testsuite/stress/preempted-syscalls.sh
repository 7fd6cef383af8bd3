# shellcheck shell=bash
# on: guests x86_64
# No system call is missed where the kernel preempts: threads share a CPU, and a real-time one wakes often.
# Debian's kernels for arm64 are built without preemption.
# shellcheck disable=SC2016 # $ starts the script's variables

# shellcheck source=testsuite/lib/preemption.sh
. "$TOP/testsuite/lib/preemption.sh"

for preemption in "$mode" full; do
    echo "$preemption" >debug/sched/preempt
    expect_all 50000 'probe syscall.getpgid { if (pid() == target()) calls += $pid == tid() }
        probe syscall.getpgid.return { if (pid() == target()) returns += $return > 0 }'
done
