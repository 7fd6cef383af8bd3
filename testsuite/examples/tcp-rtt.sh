# shellcheck shell=bash
# tcp-rtt.stp shows no time below the delay of the link.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

modprobe sch_netem
tc qdisc add dev lo root netem delay 20ms
steps='listen arrive accept talk reset'
run 0 tapster --example tcp-rtt -c "sh -c 'peers 4 $steps; peers 6 $steps'"
assert_empty stderr
# A round trip takes 40 ms, but TCP may measure it with timestamps that count whole ticks.
for peer in 127.0.0.1 ::1; do
    read -r _ samples least _ < <(grep "^$peer " stdout)
    assert_between 3 1000 "$samples"
    assert_between 30000 100000000 "$least"
done
assert_match stdout '^ *value \|-+ count$'
