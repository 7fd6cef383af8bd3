# shellcheck shell=bash
# tcp-retransmits.stp agrees with the kernel's counters. It knows the process of a connection that is
# older than the run.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

resent() { nstat -asz TcpRetransSegs | awk 'NR > 1 { print $2 }'; }

mkfifo lines
exec 3<>lines
peers 4 listen arrive accept wait lose reset <lines >own_count &
old=$!
wait_for test -e ready
before=$(resent)
start_tracing --example tcp-retransmits -G top=1000
echo >&3
wait $old
peers 6 listen synack reset &
new=$!
wait $new
stop_tracing
assert_match stdout "^ *$old peers +127.0.0.1:4002 +127.0.0.1:4001 +TCP_ESTABLISHED +$(cut -d ' ' -f 2 own_count)$"
assert_match stdout "^ *$new peers +\[::1\]:4002 +\[::1\]:4001 +TCP_SYN_SENT +[1-9]"
assert_match stdout "^ *$new peers +\[::1\]:4001 +\[::1\]:4002 +TCP_NEW_SYN_RECV +[1-9]"
assert_equal $(($(resent) - before)) "$(awk '$2 == "peers" { sum += $6 } END { print sum }' stdout)"
