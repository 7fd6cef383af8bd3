# shellcheck shell=bash
# SystemTap's own iotop.stp, from Debian's systemtap-doc, runs unchanged. It reports every 5 seconds.

run 0 tapster /usr/share/systemtap/examples/io/iotop.stp \
    -c 'sh -c "transfer 64 32 65536; until grep -q transfer stdout; do sleep 0.5; done"'
assert_empty stderr
assert_match stdout '^ +Process\s+KB Read\s+KB Written$'
assert_equal '4096 2048' "$(awk '$1 == "transfer" { read += $2; written += $3 } END { print read, written }' stdout)"
