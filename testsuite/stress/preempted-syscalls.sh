# shellcheck shell=bash
# No system call is missed where the kernel preempts: threads share a CPU, and a real-time one wakes often.
# shellcheck disable=SC2016 # $ starts the script's variables

# shellcheck source=testsuite/lib/preemption.sh
. "$TOP/testsuite/lib/preemption.sh"

for preemption in "$mode" full; do
    echo "$preemption" >debug/sched/preempt
    expect_all 50000 'probe syscall.getpgid { if (pid() == target()) calls += $pid == tid() }
        probe syscall.getpgid.return { if (pid() == target()) returns += $return > 0 }'
done
