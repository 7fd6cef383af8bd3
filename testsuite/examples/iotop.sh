# shellcheck shell=bash
# on: host guests
# iotop.stp counts every byte of the command that it starts, and nobody else's.
iotop=$TOP/examples/io/iotop.stp

run 0 tapster "$iotop" -G interval=1000 -c 'transfer 300 200 4097'
assert_empty stderr
assert_file stdout <<END
PROGRAM             READS     BYTES READ   WRITES  BYTES WRITTEN
transfer              301        1229100      200         819400
END

# Descendants count, and the periods add up to the whole.
run 0 tapster "$iotop" -G interval=1 -c 'sh -c "transfer 10 0 100; sleep 2; transfer 5 7 1000"'
assert_between 2 1000 "$(grep -c '^transfer ' stdout)"
assert_equal '17 6000 7 7000' \
    "$(awk '$1 == "transfer" { for (i = 2; i <= 5; i++) sum[i] += $i } END { print sum[2], sum[3], sum[4], sum[5] }' stdout)"
