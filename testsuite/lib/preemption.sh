# shellcheck shell=bash
# For tests that run the workload "preempted". Sourcing this mounts debugfs, and sets $mode to the kernel's mode of
# preemption, which comes back when the test ends.
mkdir debug
mount -t debugfs none debug
mode=$(sed 's/.*(\(.*\)).*/\1/' debug/sched/preempt)
trap 'echo "$mode" >debug/sched/preempt; umount debug; sysctl -q kernel.kptr_restrict=0' EXIT

# expect_all STEPS SCRIPT: the script counts each step in `calls` and in `returns`, and the kernel skips nothing.
expect_all() {
    local steps
    run 0 tapster "${PATIENT[@]}" -c "preempted 4 $1 1000" -e "global calls, returns $2"' probe end { printdln("\n", calls, returns) }'
    read -r steps <stdout
    printf '%s\n' "$steps" "$steps" "$steps" | assert_file stdout
    assert_empty stderr
}
