# shellcheck shell=bash
# oom-kills.stp prints a kill at a cgroup's limit, whether the victim or a process outside the cgroup has caused it.
# shellcheck source=testsuite/lib/containers.sh
. "$TOP/testsuite/lib/containers.sh"

echo +memory >$cgroups/cgroup.subtree_control
mkdir $cgroups/small
echo 16M >$cgroups/small/memory.max
start_tracing --example oom-kills --cgroup /small -E 'probe oom.kill { }'
in_cgroup small tail /dev/zero &
hog=$!
wait $hog || :

in_cgroup small sleep 1000 &
sleeper=$!
wait_for grep -q nanosleep /proc/$sleeper/stack
echo 4096 >$cgroups/small/memory.max
wait $sleeper || :
stop_tracing

awk 'NR > 1 { print $2, $3, $5, $6, $7, $8, $9 }' stdout >kills
assert_file kills <<END
$hog tail cgroup 16384 $hog tail /small
$sleeper sleep cgroup 4 $$ $(</proc/$$/comm) /small
END
# Libraries are resident too, but other cgroups pay for them.
assert_between 8192 32768 "$(awk '$3 == "tail" { print $4 }' stdout)"
