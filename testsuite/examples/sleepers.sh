# shellcheck shell=bash
# sleepers.stp shows each sleep that passes the threshold once, with its stack, even one that never ends.

run 0 tapster "$TOP/examples/process/sleepers.stp" -o report \
    -c "sh -c 'stacks nap 3 500; sleep 600 & until grep -q ^sleep report; do sleep 0.02; done; cp report early; kill \$!'"
naps() { awk '/has slept/ { timed = 0 } /^do_nanosleep/ { timed = 1 } /^nap$/ && timed { n++ } END { print n }' report; }
assert_equal 3 "$(naps)"
assert_between 3 99 "$(grep -cE '^stacks\[[0-9]+\] runs after [0-9]{2,} ms$' report)"
assert_match report '^do_nanosleep_\[k\]$'
assert_match early '^sleep\[[0-9]+\] has slept for [0-9]+ ms in:$'
