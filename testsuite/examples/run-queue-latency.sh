# shellcheck shell=bash
# run-queue-latency.stp agrees with the kernel's own account of a thread's turns and waits.

run 0 tapster "$TOP/examples/process/run-queue-latency.stp" -c rivals
assert_empty stderr
read -r _ child switches waited < <(grep '^child ' stdout)
read -r _ program waits total _ < <(grep "^ *$child  *rival " stdout)
assert_equal rival "$program"
# The child's last switch may come after its parent has asked.
assert_between "$switches" $((switches + 1)) "$waits"
assert_between $((waited * 8 / 10)) $((waited * 12 / 10)) "$total"
assert_equal "$(awk '$2 ~ /^rivals?$/ { sum += $3 } END { print sum }' stdout)" \
    "$(awk '/\|/ { sum += $NF } END { print sum }' stdout)"
