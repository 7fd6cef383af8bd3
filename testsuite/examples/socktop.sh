# shellcheck shell=bash
# on: host guests
# socktop.stp counts every message of the command that it starts.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster "$TOP/examples/network/socktop.stp" -G interval=1000 -c 'converse 4 open stream nothing reset datagrams'
assert_empty stderr
cut -c 9- stdout >table
assert_file table <<'END'
PROGRAM          FAMILY   TYPE         SENDS     BYTES SENT RECEIVES BYTES RECEIVED
converse         INET     STREAM           3           3000        3           3000
converse         INET     DGRAM            4            230        4            230
END
