# shellcheck shell=bash
# memory-stalls.stp prints the stalls at a cgroup's limit, and those of a compaction.
# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"

make_small_cgroup
blockdev --flushbufs /dev/vda
cat >load <<'END'
echo 1 >/proc/sys/vm/compact_memory
echo $$ >cgroups/small/cgroup.procs
exec dd if=/dev/vda of=/dev/null bs=64k count=256 status=none
END
run 0 tapster --example memory-stalls -c 'sh load' -E '
    global begun, ended
    probe memory_stall.begin { if (in_target()) begun++ }
    probe memory_stall.end { if (in_target()) ended++ }'
assert_empty stderr
rows=$(grep -cE '^ *[0-9]' stdout)
assert_match stdout "^begun=$rows\$"
assert_match stdout "^ended=$rows\$"
assert_match stdout '^ *[0-9]+ +[0-9]+ sh +compaction +-1 +[0-9]+ +0$'
read -r stalls freed < <(awk '$4 == "cgroup-reclaim" { stalls++; freed += $7 } END { print stalls, freed }' stdout)
# The cgroup also counts the allocations that meet its limit and cannot wait.
assert_between 1 "$(sed -n 's/^max //p' cgroups/small/memory.events)" "$stalls"
# 16 MiB have passed through 8 MiB.
((freed >= 2048)) || fail "only $freed pages were freed"

run 0 tapster --example memory-stalls -G threshold=1000000 -c 'sh -c "echo 1 >/proc/sys/vm/compact_memory"'
assert_equal 1 "$(wc -l <stdout)"
