# shellcheck shell=bash
# block-top.stp and block-pattern.stp count the requests of their target, and tell sequential ones from random ones.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_null_disk irqmode=1
cat >workload <<END
dd if=/dev/$disk of=/dev/null bs=4096 count=10 iflag=direct status=none
for block in 50 30 70; do
    dd if=/dev/zero of=/dev/$disk bs=8192 seek=\$block count=2 oflag=direct status=none
done
END
run 0 tapster "$TOP/examples/io/block-top.stp" -G disk="$disk" -G sizes=1 -c 'sh workload'
assert_empty stderr
awk '$2 == "dd" { print $3, $4, $5, $6, $7 } $2 ~ /^\|@/ { print $1, $NF }' stdout >rows
assert_file rows <<END
$disk read 10 40960 4096
4096 10
$(printf '%s write 2 16384 8192\n8192 2\n' "$disk" "$disk" "$disk")
END

run 0 tapster "$TOP/examples/io/block-pattern.stp" -G disk="$disk" -c 'sh workload'
assert_empty stderr
assert_equal "$disk 12 4 25 90112" "$(tail -n +2 stdout | xargs)"
