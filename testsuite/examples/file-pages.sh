# shellcheck shell=bash
# file-pages.stp counts the pages of a file as they are written, evicted and read again.

mkfs.ext4 -qF /dev/vda
mkdir disk
mount /dev/vda disk
trap 'umount disk' EXIT
run 0 tapster "$TOP/examples/memory/file-pages.stp" -c 'pages file disk/data'
assert_empty stderr
inode=$(stat -c %i disk/data)
awk '$NF == "data" { $1 = $1; print }' stdout >counts
assert_file counts <<END
writer vda $inode 200 200 0 data
dropper vda $inode 0 0 200 data
major vda $inode 50 0 0 data
END
