# shellcheck shell=bash disable=SC2016
# timeout: 300
# Arrays stop growing at a share of what tapster's cgroup has left, and all that they hold by then is reported.
# shellcheck source=testsuite/lib/cgroup.sh
. "$TOP/testsuite/lib/cgroup.sh"

cat >grow.stp <<'END'
global texts, hits
probe syscall.getpgid { if (pid() == target()) { hits++; texts[gettimeofday_ns(), $pid] = sprintf("%400d", $pid) } }
probe end { foreach ([time, number] in texts) elements++; printdln(" ", hits, elements) }
END

# assert_whole_report LEAST: no hit was applied in part, and none that was applied is missing.
assert_whole_report() {
    read -r hits elements <stdout || fail 'the end probe printed nothing'
    assert_equal "$hits" "$elements"
    assert_between "$1" 1000000 "$elements"
}

storm 1 1000000000 &
load=$!
make_small_cgroup
trap 'kill $load; rmdir cgroups/small; umount cgroups' EXIT
echo 48M >cgroups/small/memory.max
in_cgroup() (echo "$BASHPID" >cgroups/small/cgroup.procs && exec "$@")

run 1 in_cgroup tapster -DSTP_NO_OVERLOAD -x $load grow.stp
assert_match stderr 'error: the run was stopped because its arrays reached the limit of ([6-9]|1[0-2]) MiB'
assert_match stderr "a quarter of what was free in tapster's cgroup"
assert_match stderr "cgroup has a limit of 48 MiB, of which [0-9]+ MiB were free"
assert_whole_report 8000
assert_match cgroups/small/memory.events '^oom 0'

run 1 tapster -DSTP_NO_OVERLOAD -DMAXMEMORY=2048 -x $load grow.stp
assert_match stderr 'reached the limit of 2 MiB'
assert_whole_report 2000

run 1 tapster -DMAXMEMORY=2048 -DMAXACTION=100000000 -e 'global a probe begin { while (1) a[n++] = n } probe end, error { println(a[1000]) }'
assert_match stderr 'reached the limit of 2 MiB'
assert_file stdout <<<1001
