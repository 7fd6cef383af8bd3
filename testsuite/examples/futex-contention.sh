# shellcheck shell=bash
# on: host guests
# futex-contention.stp counts the waits that slept, by futex, and their time.

run 0 tapster "$TOP/examples/process/futex-contention.stp" -c futexes
assert_empty stderr
awk '$3 ~ /^0x50000000.$/ { print $2, $3, $4, $5, $6 }' stdout | sort >counts
assert_file counts <<END
futexes 0x500000000 3 3 0
futexes 0x500000004 4 0 4
futexes 0x500000008 1 1 0
END
read -r total most < <(awk '$3 == "0x500000000" { print $7, $8 }' stdout)
assert_between 10000 $((total - 20000)) "$most"
assert_between 30000 $((3 * most + 3)) "$total"
