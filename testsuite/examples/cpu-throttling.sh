# shellcheck shell=bash disable=SC2016
# cpu-throttling.stp agrees with cpu.stat, and shows only the cgroups of its target.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

trap 'remove_cgroups; echo -cpu >$cgroups/cgroup.subtree_control' EXIT
echo +cpu >$cgroups/cgroup.subtree_control
mkdir -p $cgroups/{ours/below,other}
echo 10000 50000 >$cgroups/ours/cpu.max
echo 5000 40000 >$cgroups/other/cpu.max
start_in_cgroup other sh -c 'while :; do :; done'

# `await CGROUP FIELD TIMES` spins until it has seen that figure of cpu.stat change so often.
cat >bin/await <<'END'
#!/bin/bash
for ((changes = -1; changes < $3; )); do
    while read -r field value && [[ $field != "$2" ]]; do :; done <"/sys/fs/cgroup/$1/cpu.stat"
    [[ $value == "$last" ]] || changes=$((changes + 1))
    last=$value
done
END
chmod +x bin/await

# The tool is a period late. So the run goes on for some periods, with a quota that cannot be used up.
cat >load <<END
taskset 1 in_cgroup ours/below await ours nr_throttled 5
echo 100000000 50000 >$cgroups/ours/cpu.max
in_cgroup ours/below stacks sort 200
in_cgroup ours/below await ours nr_periods 3
END
run 0 tapster "$TOP/examples/cpu/cpu-throttling.stp" --format=json -o json -c 'sh load'
assert_empty stderr
jq '.fields // empty' json >rows
jq -r '"\(.cgroup) \(.quota_us) \(.period_us) \(.count) \(.total_us)"' rows >seen
awk '{ of[$1] = $2 } END { print "/ours 100000000 50000", of["nr_throttled"], of["throttled_usec"] }' \
    $cgroups/ours/cpu.stat | assert_file seen

run 0 tapster "$TOP/examples/cpu/cpu-throttling.stp" --cgroup other -o report \
    -c 'in_cgroup ours await other nr_throttled 4' -E 'probe cpu_quota.period { assert(path == "/other") }'
assert_empty stderr
assert_match report '^ +5000 +40000( +[1-9][0-9]*){3} /other$'
