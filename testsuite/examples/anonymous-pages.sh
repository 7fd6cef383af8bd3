# shellcheck shell=bash
# on: host guests
# anonymous-pages.stp counts new pages and copies, but neither the zero page nor page tables.

# The real-time priority keeps other tasks from leaving pages in the CPU's lists, which the workload would then free.
run 0 tapster "$TOP/examples/memory/anonymous-pages.stp" -c 'chrt -f 50 pages anonymous'
assert_empty stderr
awk '$1 ~ /^(fresh|zeroes|copier|freer)$/ { $1 = $1; print }' stdout | sort >counts
assert_file counts <<END
copier 20 0 20
freer 0 307 -307
fresh 300 0 300
zeroes 7 0 7
END
