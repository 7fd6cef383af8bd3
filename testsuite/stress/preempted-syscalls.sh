# shellcheck shell=bash
# timeout: 120
# No system call is missed where the kernel preempts: threads share a CPU, and a real-time one wakes often.
# shellcheck disable=SC2016 # $ starts the script's variables

mkdir debug
mount -t debugfs none debug
mode=$(sed 's/.*(\(.*\)).*/\1/' debug/sched/preempt)
trap 'echo "$mode" >debug/sched/preempt; umount debug' EXIT

for preemption in "$mode" full; do
    echo "$preemption" >debug/sched/preempt
    run 0 tapster -c 'preempted 4 50000 1000' -e 'global calls, returns
        probe syscall.getpgid { if (pid() == target()) calls += $pid == tid() }
        probe syscall.getpgid.return { if (pid() == target()) returns += $return > 0 }
        probe end { printdln("\n", calls, returns) }'
    read -r steps <stdout
    assert_file stdout <<END
$steps
$steps
$steps
END
    assert_empty stderr
done
