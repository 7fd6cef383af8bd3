# shellcheck shell=bash
# on: host guests
# iostats.stp counts the calls that succeed: the workload's last read fails.

run 0 tapster "$TOP/examples/io/iostats.stp" -c 'transfer 300 200 4097'
assert_empty stderr
assert_file stdout <<'END'
PROGRAM             OPENS    READS     BYTES READ  AVERAGE   WRITES  BYTES WRITTEN  AVERAGE
transfer                2      300        1229100     4097      200         819400     4097
END
