# shellcheck shell=bash disable=SC2016
# cpus: 2 serial
# timeout: 200
# A script that takes most of a CPU ends by itself, with its report and the name of the probe that cost most.
cat >spin.stp <<'END'
global calls, opens, noise
probe syscall.openat ? { opens++ }
probe syscall.* { for (i = 0; i < 900; i++) text = sprint(i, text != ""); calls++; noise += strlen(text) }
probe end { printf("%d calls, %d\n", calls, opens + noise) }
END

storm 1 1000000000 &
load=$!
trap 'kill $load' EXIT

run 1 tapster spin.stp
assert_match stdout '^[1-9][0-9]* calls'
assert_match stderr '^spin.stp:3:7: error: probe overhead exceeded threshold: handlers took ([5-9][0-9]|100)% of CPU [01] '
assert_match stderr 'note: syscall\.\*.* had (9[0-9]|100)% of that time'

run 0 tapster -DSTP_NO_OVERLOAD -T 3 spin.stp
assert_empty stderr

# The same load is no overload for a script that only counts, unless the limit is set that low.
count='global calls probe syscall.* { calls++ }'
run 0 tapster -T 3 -e "$count"
assert_empty stderr
run 1 tapster -DSTP_OVERLOAD_THRESHOLD=100000LL -DSTP_OVERLOAD_INTERVAL=100000000LL -e "$count"
assert_match stderr 'probe overhead exceeded threshold.* the limit is 0.1%'
assert_match stdout '^calls=[1-9]'
