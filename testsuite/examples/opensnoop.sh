# shellcheck shell=bash
# on: host guests
# opensnoop.stp prints every open with its result, even of a path whose page was not resident.

run 0 tapster "$TOP/examples/io/opensnoop.stp" -c failures
assert_empty stderr
sed -E -n '/missing/,$ { s/^ *[0-9]+ //; s/ +/ /g; s/ [0-9]+ / FD /; p }' stdout >opens
assert_file opens <<END
$(printf 'failures ENOENT "missing/%d"\n' 0 1 2 3 4 5 6)
failures FD "/dev/null"
failures FD "/dev/../dev/null"
END
