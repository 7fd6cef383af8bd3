# shellcheck shell=bash disable=SC2016
# on: host guests
# -x takes ids, lists and names, and covers descendants that are older than the run.

# A master with a worker, which has a helper. Each calls getsid with its role once it reads a byte.
name=server$$
cp "$(command -v perl)" "$name"
mkfifo orders
exec 3<>orders
./$name -e '$role = fork ? 1 : fork ? 2 : 3; $| = 1; print "$role $$\n";
    while (sysread STDIN, $byte, 1) { syscall('"$SYS_GETSID"', $role); print "done\n"; sleep 1000 }' <orders >roles 3>&- &
trap 'pkill -x $name' EXIT
wait_for eval '(($(wc -l <roles) == 3))'
read -r master worker helper < <(sort roles | cut -d ' ' -f 2 | xargs)

members='probe oneshot { printdln(" ", target(), target_set_pid($1), target_set_pid($2), target_set_pid($3), target_set_pid(stp_pid())) }'
# expect MEMBERS OPTION...
expect() {
    run 0 tapster -e "$members" "$master" "$worker" "$helper" "${@:2}"
    assert_file stdout <<<"$1"
    assert_empty stderr
}
expect "$master 1 1 1 0" -x "$master"
expect "$worker 0 1 1 0" -x "$worker"
expect "$master 1 1 1 0" -x "$name"
expect "$master 1 1 1 0" -x "$helper $master"
expect "$worker 0 1 1 0" -x "$helper,$worker"
expect "$master 1 1 1 0" -x "$helper" "$worker" "$master"
expect "$$ 1 1 1 0" -x $$

run 0 tapster -x "$master" 1 -e 'probe oneshot { println($1) }'
assert_file stdout <<<1
run 0 tapster -x "$name" -e 'probe oneshot { println(target()) }'
assert_match stderr "warning: -x names 3 processes, and target\(\) is only the oldest, $master"

run 1 tapster -x 4194305 -e 'probe oneshot { }'
assert_match stderr 'error: -x 4194305: there is no such process'
run 1 tapster -x "${name}x" -e 'probe oneshot { }'
assert_match stderr 'no running process has that name'
assert_match stderr "did you mean .*$name"
run 1 tapster -x '' -e 'probe oneshot { }'
assert_match stderr 'that program is not running'

start_tracing -x "$master" -e 'global calls
    probe syscall.getsid { if (target_set_pid(pid())) calls[$pid]++ }
    probe end { foreach (role+ in calls) printf("%d:%d ", role, calls[role]) }'
printf xxx >&3
wait_for eval '(($(grep -c done roles) == 3))'
stop_tracing
assert_equal '1:1 2:1 3:1 ' "$(<stdout)"

storm 2 1000000000 &
load=$!
trap 'pkill -x $name; kill $load' EXIT
other_thread() { thread=$(find /proc/$load/task -mindepth 1 -maxdepth 1 ! -name $load -printf '%f\n' | tail -n 1) && [[ $thread ]]; }
wait_for other_thread
run 0 tapster -x "$thread" -e 'probe oneshot { println(target()) }'
assert_file stdout <<<$load
assert_match stderr "note: $thread is a thread of process $load"
