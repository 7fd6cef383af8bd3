# shellcheck shell=bash
# file-latency.stp and file-top.stp count each call on a file, and each of its bytes.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
run 0 tapster "$TOP/examples/io/file-latency.stp" -G type=ext2 -c 'env -C disk file_work transfers'
assert_empty stderr
grep calls stdout | cut -d , -f 1 | sort >totals
assert_file totals <<END
ext2 fsync: 1 calls
ext2 open: 2 calls
ext2 read: 5 calls
ext2 write: 5 calls
END
assert_equal 13 "$(awk '$2 ~ /^\|/ { sum += $NF } END { print sum }' stdout)"

run 0 tapster "$TOP/examples/io/file-top.stp" -c 'env -C disk file_work transfers'
assert_empty stderr
awk '$2 == "file_work" { print $3, $4, $5, $6, $7 }' stdout >files
assert_file files <<END
5 830 3 1300 $PWD/disk/data
0 0 2 700 $PWD/disk/copy
END
