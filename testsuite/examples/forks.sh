# shellcheck shell=bash
# forks.stp counts processes and threads under their parents, and its total includes the rows that are left out.

# The workload gives itself the name of each child while it forks.
run 0 tapster --example forks -G top=3 -o report -c 'lives end'
assert_empty stderr
sed -E "s/^ *$(<stdout) /parent /; s/^ *[0-9]* *//; s/ +/ /g" report | tail -n +2 >counts
assert_file counts <<END
parent threaded 20 0
threaded 0 4
threaded 0 4
in all 26 80
END
