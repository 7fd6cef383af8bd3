# shellcheck shell=bash
# tcp-connections.stp shows both ends of a connection with their bytes, and an attempt that is refused.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster "$TOP/examples/network/tcp-connections.stp" \
    -c 'sh -c "converse 4 refused open stream finish; converse 6 open vectors finish"'
assert_empty stderr
awk '{ gsub(/(0000:)+000/, "::"); print $2, $3, $4, $5, $6, $7 }' stdout | sort >table
assert_file table <<'END'
PROGRAM WAY LOCAL REMOTE SENT RECEIVED
converse failed 127.0.0.1:4003 127.0.0.1:4001 0 0
converse in 127.0.0.1:4001 127.0.0.1:4002 0 3000
converse in [::1]:4001 [::1]:4002 0 70
converse out 127.0.0.1:4002 127.0.0.1:4001 3000 0
converse out [::1]:4002 [::1]:4001 70 0
END
