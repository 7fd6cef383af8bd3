# shellcheck shell=bash
# syncs.stp prints each kind of sync, with its file and its result.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
run 0 tapster "$TOP/examples/io/syncs.stp" -c 'env -C disk file_work syncs'
assert_empty stderr
awk 'NR > 1 { print $2, $3, $5, NF == 6 ? $6 : "none" }' stdout >calls
assert_file calls <<END
file_work fsync 0 $PWD/disk/data
file_work fdatasync 0 $PWD/disk/data
file_work syncfs 0 $PWD/disk/data
file_work sync_file_range 0 $PWD/disk/data
file_work msync 0 none
file_work sync 0 none
file_work fsync EBADF none
END
