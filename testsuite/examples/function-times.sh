# shellcheck shell=bash
# function-times.stp counts each call of a command, and finds the time that its sleeps take.

run 0 tapster "$TOP/examples/profiling/function-times.stp" 'kernel.function("hrtimer_nanosleep")' \
    -c 'sh -c "sleep 0.1; sleep 0.1; sleep 0.3"'
assert_empty stderr
read -r name calls total least mean most < <(sed -n 2p stdout)
assert_equal 'hrtimer_nanosleep 3' "$name $calls"
assert_between 500000 60000000 "$total"
assert_between 100000 "$mean" "$least"
assert_between $((total / 3 - 1)) $((total / 3 + 1)) "$mean"
assert_between 300000 $((total - 200000)) "$most"

run 0 tapster "$TOP/examples/profiling/function-times.stp" 'kernel.function("ksys_[rw][er][ai][dt]*")' \
    -c 'transfer 30 20 1'
assert_match stdout '^ksys_read +31 '
assert_match stdout '^ksys_write +20 '

# The histogram holds every call, and none in a bucket below that of 100 ms.
run 0 tapster "$TOP/examples/profiling/function-times.stp" 'kernel.function("hrtimer_nanosleep")' -G histogram=1 \
    -c 'sh -c "sleep 0.1; sleep 0.1"'
assert_match stdout '^Nanoseconds in hrtimer_nanosleep:$'
assert_equal 2 "$(awk '/\|/ && $1 + 0 >= 2 ^ 26 { calls += $NF } END { print calls }' stdout)"
