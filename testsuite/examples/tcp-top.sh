# shellcheck shell=bash
# tcp-top.stp counts the bytes of write, send, sendfile, read and splice, and not those of a peek.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

steps='listen arrive accept talk reset astray'
run 0 tapster --example tcp-top -c "sh -c 'peers 4 $steps; peers 6 $steps'"
assert_empty stderr
awk 'NR > 1 { print $2, $3, $4, $5, $6 }' stdout | sort >table
assert_file table <<'END'
peers 127.0.0.1:4001 127.0.0.1:4002 50 1300
peers 127.0.0.1:4002 127.0.0.1:4001 1300 50
peers [::1]:4001 [::1]:4002 50 1300
peers [::1]:4002 [::1]:4001 1300 50
END
