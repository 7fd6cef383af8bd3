# shellcheck shell=bash
# slow-files.stp prints each call on a file that reaches the threshold, and none on a pipe or an eventfd.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
run 0 tapster "$TOP/examples/io/slow-files.stp" -G threshold=0 -o report -c 'env -C disk file_work transfers'
assert_empty stderr
awk '$2 == "file_work" { print $3, $4, $4 == "open" && $6 ~ /^[0-9]/ ? "FD" : $6, $7 }' report >calls
assert_file calls <<END
ext2 open FD $PWD/disk/data
ext2 write 1000 $PWD/disk/data
ext2 open FD $PWD/disk/copy
ext2 write 200 $PWD/disk/data
ext2 write 100 $PWD/disk/data
ext2 fsync 0 $PWD/disk/data
ext2 read 10 $PWD/disk/data
ext2 read 20 $PWD/disk/data
ext2 read 100 $PWD/disk/data
ext2 read 300 $PWD/disk/data
ext2 write 300 $PWD/disk/copy
ext2 read 400 $PWD/disk/data
ext2 write 400 $PWD/disk/copy
- open ENOENT missing
END

# A lease holds an open up for at least 50 ms.
run 0 tapster "$TOP/examples/io/slow-files.stp" -G threshold=45 -G type=ext2 -o report -c 'env -C disk file_work slow'
assert_match report "^ *$(<stdout) file_work +ext2 +open +[0-9]+ [0-9]+ +$PWD/disk/data$"
awk 'NR > 1 && ($3 != "ext2" || $5 < 45000)' report >unwanted
assert_empty unwanted
