# shellcheck shell=bash disable=SC2154 # containers.sh sets $cgroups
# A perf event for a cgroup, if it is its CPU's first, must stop neither tapster's samples nor those of another tool.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

# The perf_event controller reaches new cgroups only once some controller has been turned on.
echo +pids >"$cgroups/cgroup.subtree_control"
start_in_cgroup idle sleep 1000

run 0 perf_client hold "$cgroups/idle" tapster -c 'taskset -c 0 stacks sort 200' -e 'global samples
    probe timer.profile { if (pid() == target()) samples++ } probe end { println(samples) }'
assert_between 10 1000 "$(tail -n 1 stdout)"

# A script that takes stacks watches the cgroup's mappings through such an event.
run 0 tapster --cgroup /idle -c 'perf_client count' -e 'probe syscall.getppid { print(ustack_trace()) }'
assert_file stdout <<<1
