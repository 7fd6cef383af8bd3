# shellcheck shell=bash
# tcp-states.stp follows both ends of a connection, in interrupts too.
# shellcheck source=testsuite/lib/network.sh
. "$TOP/testsuite/lib/network.sh"

run 0 tapster --example tcp-states \
    -c "sh -c 'peers 4 listen arrive accept unlisten finish; peers 6 listen arrive accept reset'"
assert_empty stderr
# Each socket's own changes have a fixed order. A socket that closes first may or may not pass through FIN_WAIT2.
awk 'NR > 1 && $5 !~ /FIN_WAIT/ { print $2, $3, $4, $5, $6 ($8 ? " " $8 : "") }' stdout | sort -s -k 2,3 >table
assert_file table <<'END'
peers 127.0.0.1:4001 0.0.0.0:0 CLOSE LISTEN
peers 127.0.0.1:4001 0.0.0.0:0 LISTEN CLOSE
peers 127.0.0.1:4001 127.0.0.1:4002 SYN_RECV ESTABLISHED
peers 127.0.0.1:4001 127.0.0.1:4002 ESTABLISHED CLOSE_WAIT
peers 127.0.0.1:4001 127.0.0.1:4002 CLOSE_WAIT LAST_ACK
peers 127.0.0.1:4001 127.0.0.1:4002 LAST_ACK CLOSE
peers 127.0.0.1:4002 127.0.0.1:4001 CLOSE SYN_SENT
peers 127.0.0.1:4002 127.0.0.1:4001 SYN_SENT ESTABLISHED
peers 127.0.0.1:4002 127.0.0.1:4001 ESTABLISHED FIN_WAIT1
peers [::1]:4001 [::1]:4002 SYN_RECV ESTABLISHED
peers [::1]:4001 [::1]:4002 ESTABLISHED CLOSE ECONNRESET
peers [::1]:4001 [::]:0 CLOSE LISTEN
peers [::1]:4001 [::]:0 LISTEN CLOSE
peers [::1]:4002 [::1]:4001 CLOSE SYN_SENT
peers [::1]:4002 [::1]:4001 SYN_SENT ESTABLISHED
peers [::1]:4002 [::1]:4001 ESTABLISHED CLOSE
END
assert_between 100000 1000000000 "$(awk '$5 == "CLOSE_WAIT" { print $7 }' stdout)"
