# shellcheck shell=bash
# syscall-counts.stp counts calls and errors by call or by program, and finds the time of a sleep.

run 0 tapster --example syscall-counts -G top=100 -c 'getsids 500'
assert_empty stderr
assert_match <(sed -n 2p stdout) '^\* +getsid +1000 +0 '
assert_match stdout '^\* +exit_group +2 +0 +0 +0 +0$'

run 0 tapster --example syscall-counts -G by=both -G sort=time -G top=100 -o report -c 'lives end'
read -r _ _ calls errors total _ < <(grep -E '^fails +clock_nanosleep ' report)
assert_equal '1 0' "$calls $errors"
assert_between 200000 180000000 "$total"
tail -n +2 report | sort -c -s -k 5,5nr

# Five calls of chroot fail, and one of setuid.
run 0 tapster --example syscall-counts -G by=both -G top=100 -o report -c 'lives drop'
assert_match report '^lives +chroot +8 +5 '
totals=$(awk '$1 == "lives" { calls += $3; errors += $4 } END { print calls, errors }' report)
run 0 tapster --example syscall-counts -G by=program -o report -c 'lives drop'
assert_equal "* $totals" "$(awk '$1 == "lives" { print $2, $3, $4 }' report)"
