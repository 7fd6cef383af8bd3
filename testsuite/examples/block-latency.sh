# shellcheck shell=bash
# block-latency.stp counts the requests of one disk, which takes at least 20 ms over each.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_null_disk irqmode=2 completion_nsec=20000000
cat >workload <<END
dd if=/dev/$disk of=/dev/null bs=4096 count=8 iflag=direct status=none
dd if=/dev/zero of=/dev/$disk bs=8192 count=3 oflag=direct status=none
dd if=/dev/vda of=/dev/null bs=4096 count=1 iflag=direct status=none
END
run 0 tapster "$TOP/examples/io/block-latency.stp" -G disk="$disk" -c 'sh workload'
assert_empty stderr
grep requests stdout | cut -d , -f 1,2 | sort >totals
assert_file totals <<END
$disk read: 8 requests, 32768 bytes
$disk write: 3 requests, 24576 bytes
END
# Every request is in a bucket from 16384 microseconds up.
assert_equal 11 "$(awk '$2 ~ /^\|/ && $1 + 0 >= 16384 { sum += $NF } END { print sum }' stdout)"
