# shellcheck shell=bash disable=SC2016
# timeout: 400
# An empty answer says why, in one line; and a probe that may well stay silent draws none.

# says REGEX ARGUMENT...
says() {
    run 0 tapster "${@:2}"
    assert_match stderr "^tapster: warning: $1\$"
    assert_equal 1 "$(wc -l <stderr)"
}
is_quiet() {
    run 0 tapster "$@"
    assert_empty stderr
}
time='[0-9.]+ m?s'
unmet="fired, but no hit met the script's conditions"
calls='probe syscall.getsid { println("called") }'

says 'syscall.open \(line 1\) never fired: most programs call openat and not open, so probe syscall.openat too' \
    -c 'transfer 0 0 1' -e 'probe syscall.open { println(filename) }'
says 'syscall.reboot \(line 2\) and syscall.swapon, \.\.\. \(line 3\) never fired' -c getsids -e "$calls"'
    probe syscall.reboot { println(1) }
    probe syscall.swapon, syscall.swapoff { println(2) }'
says "syscall.getsid \(line 1\) $unmet: target\(\) is the shell that runs the command; .*" \
    -c 'getsids; true' -e 'probe syscall.getsid { if (pid() == target()) println(1) }'
says "syscall.getsid \(line 1\) $unmet: the command ended after $time" \
    -c getsids -e 'global n probe syscall.getsid { if ($pid == 77) n++ } probe end { println(n) }'
says "timer.s\(1000\) \(line 1\) never fired: the command ended after $time" \
    -c getsids -e 'global n probe syscall.getsid { n++ } probe timer.s(1000) { println(n) }'
says "the probes fired, but the script printed nothing: .*" \
    -c getsids -e 'global n probe syscall.getsid { n++ } probe end { if (n > 2) println(n) }'
says "syscall.ppoll \(line 1\) $unmet: target\(\) is 0 without -x or -c" -e 'global n
probe timer.ms(1) { if (++n == 3) exit() }' -E 'probe syscall.ppoll { if (pid() == target()) println(1) }'

is_quiet -c getsids -e "$calls"'
    probe syscall.reboot ?, kernel.function("absent") ? { println(1) }
    probe syscall.{getsid,swapon}, syscall.swap* { println(2) }
    probe syscall.fork { println(3) }
    probe syscall.clone { if (target_set_pid(pid()) && execname() == "nobody") println(4) }
    probe never, error, timer.s(1000) { println(5) }
    probe timer.s(999) { exit() }'
is_quiet -e 'probe oneshot { } probe syscall.reboot { println(1) }'
is_quiet -c getsids -e "global n probe syscall.getsid { $(printf 'if ($pid == %d) n++ ;' {101..0}) }"
is_quiet -w -c true -e "$calls"
run 0 tapster --format=json -c true -e "$calls"
assert_equal 'start stop warning losses' "$(jq -r .type stdout | xargs)"

# The targets wait for their input. One is a shell, whose child would do the work.
cp "$(command -v orders)" server
mkfifo input
exec 3<>input
(./server serve && true) <input 3>&- &
shell=$!
trap 'pkill -P $shell' EXIT
is_waiting() { grep -qs "^$2" "/proc/$1/wchan"; }
wait_for pgrep -P $shell -x server >/dev/null
server=$(pgrep -P $shell)
wait_for is_waiting "$server" '.*pipe_read'
wait_for is_waiting $shell do_wait
idle="the target was idle or blocked for all of the $time"
price='probe process("./server").function("price") { println(1) }'

says "the profile has no samples: $idle" -T 0.1 -x "$server" --example oncpu
says "there was nothing to report: $idle" -T 0.1 -x "$server" --example iotop
says "there was nothing to report: $idle" -T 0.1 -x "$server" "$TOP/examples/io/opensnoop.stp"
says "there was nothing to report: $idle" -T 0.1 -x "$server" --example line-times process price
says ".* $unmet: target\(\) is only one of 2 processes; target_set_pid\(pid\(\)\) covers them all" -x $shell \
    -e 'global n probe syscall.ppoll { if (pid() == target()) println(1) } probe timer.ms(1) { if (++n == 3) exit() }'
says ".* never fired: the target has not loaded .*/callers" -T 0.1 -x "$server" \
    -e 'probe process("callers").function("top") { println(1) }'
says ".* never fired: no running process has loaded .*/callers" -T 0.1 \
    -e 'probe process("callers").function("top") { println(1) }'
says ".* never fired: the command is not .*/server, and is not linked with it" -c true -e "$price"

start_tracing -x "$server" -e "$price"
cp server stranger
./server
stop_tracing 'never fired: only processes outside the target ran that code'

mkdir other
cp server other
says ".* never fired: process $server uses another server, which is /proc/$server/root$PWD/server" -T 0.1 \
    -e 'probe process("other/server").function("price") { println(1) }'
start_tracing -e "$price"
mv stranger server
stop_tracing "never fired: $PWD/server was replaced during the run"
says ".* never fired: process $server still runs the $PWD/server that was replaced after it started; -x $server .*" \
    -T 0.1 -e "$price"

start_tracing -x "$server" -e 'probe syscall.reboot { println(1) }'
exec 3>&-
trap - EXIT
wait $shell
stop_tracing 'never fired: the target has exited$'

echo 'int tiny(int n) { return n - 1; } int main(int n) { return tiny(n); }' | gcc -O2 -x c -o inlined -
says '.* never fired: if it did run, the compiler has inlined it, and only debuginfo shows such copies' \
    -c ./inlined -e 'probe process.function("tiny") { println(1) }'

# A successor that the script already probes under its other name is not suggested.
run 0 tapster -c getsids -e 'probe syscall.{stat,fstatat} { if (pid() == target() && filename == "none") println(1) }'
assert_match stderr 'warning: '
assert_no_match stderr newfstatat
