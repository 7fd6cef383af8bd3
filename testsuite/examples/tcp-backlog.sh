# shellcheck shell=bash
# tcp-backlog.stp agrees with the kernel's counter, and tcp-accepts.stp shows the time in the queue.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

# The listener is older than the run, and never accepts. Its queue takes three connections.
mkfifo lines
exec 3<>lines
peers 6 listen wait arrive arrive arrive abandon abandon astray <lines &
server=$!
wait_for test -e ready
start_tracing --example tcp-backlog -x $server
peers 4 listen arrive
echo >&3
wait $server
stop_tracing
overflows=$(nstat -asz TcpExtListenOverflows | awk 'NR > 1 { print $2 }')
assert_between 2 1000 "$overflows"
assert_equal "$server peers [::1]:4001 2 3 3 $overflows" "$(tail -n +2 stdout | xargs)"

steps='listen arrive delay accept reset'
run 0 tapster --example tcp-accepts -G threshold=100 -c "sh -c 'peers 4 $steps; peers 6 $steps'"
assert_empty stderr
awk 'NR > 1 { print $2, $3, $4, ($5 >= 100000) }' stdout >table
assert_file table <<'END'
peers 127.0.0.1:4001 127.0.0.1:4002 1
peers [::1]:4001 [::1]:4002 1
END
