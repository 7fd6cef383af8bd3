# shellcheck shell=bash
# on: guests debuginfo
# line-times.stp puts the time of a sleep on the one line that calls schedule().

run 0 tapster "$TOP/examples/profiling/line-times.stp" kernel do_nanosleep -c 'sh -c "sleep 0.5; sleep 0.5"'
assert_equal 'do_nanosleep: 2 calls' "$(head -n 1 stdout)"
assert_between 4 30 "$(grep -cE '^kernel/time/hrtimer.c:[0-9]+ +2 ' stdout)"
read -r _ runs total _ < <(tail -n +3 stdout | sort -k 3,3nr)
assert_equal 2 "$runs"
assert_between 700000 60000000 "$total"
