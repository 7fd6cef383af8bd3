# shellcheck shell=bash
# iodevstats.stp tells a disk's file system from that of /dev/zero.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
run 0 tapster "$TOP/examples/io/iodevstats.stp" -c 'dd if=/dev/zero of=disk/data bs=4096 count=25 status=none'
assert_empty stderr
assert_match stdout "^dd +$(stat -c %Hd:%Ld disk) +vda +0 +0 +25 +102400$"
assert_match stdout "^dd +$(stat -c %Hd:%Ld /dev/zero) +devtmpfs +25 +102400 +0 +0$"
