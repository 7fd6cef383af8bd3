# shellcheck shell=bash
# on: host guests
# timeouts.stp counts the waits that time out, by kind, and not those that end otherwise.

run 0 tapster "$TOP/examples/profiling/timeouts.stp" -G interval=1000 -c waits
assert_empty stderr
sed -E 's/^ *[0-9]+ /    ... /' stdout >report
assert_file report <<END
    PID PROGRAM              POLL   SELECT    EPOLL    FUTEX    SLEEP   SIGNAL    TOTAL
    ... waits                   7        6        5        4        3        2       27
END
