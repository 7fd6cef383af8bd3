# shellcheck shell=bash
# wait4time.stp counts each wait, and no less time than the children lived.

began=$(date +%s%3N)
run 0 tapster "$TOP/examples/process/wait4time.stp" -c children
elapsed=$(($(date +%s%3N) - began))
assert_empty stderr
assert_equal 2 "$(wc -l <stdout)"
read -r _ program waits total longest < <(tail -n 1 stdout)
assert_equal 'children 4' "$program $waits"
assert_between 200 "$elapsed" "$total"
assert_between 50 $((total - 150)) "$longest"
