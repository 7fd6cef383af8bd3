# shellcheck shell=bash
# The aliases of calls on files and of disk requests, against a workload.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

mount_blank_disk
cat >workload <<'END'
cd disk
file_work transfers
rm copy
END
run 0 tapster -c 'sh workload' -e '
    global calls, moved, created, removed
    probe file.read, file.write, file.open, file.fsync {
        if (execname() == "file_work" && filesystem == "ext2") { calls++; moved += bytes }
    }
    probe file.create { if (in_target()) created++ }
    probe file.remove { if (in_target()) removed += bytes }'
assert_equal 'calls=13 moved=2830 created=2 removed=700' "$(xargs <stdout)"

# With nothing mounted, the disk has only these requests. The kernel may merge those of the writeback.
umount disk
trap - EXIT
run 0 tapster -c 'sh -c "dd if=/dev/vda of=/dev/null bs=4096 count=9 iflag=direct status=none
                         dd if=/dev/zero of=/dev/vda bs=4096 count=300 conv=fsync status=none"' -e '
    global issued, ended
    probe block_request.issue { if (devname == "vda") issued[operation] <<< bytes }
    probe block_request.done { if (devname == "vda" && !failed) ended[operation] <<< bytes }
    probe end {
        printdln(" ", @count(issued["read"]), @sum(issued["read"]), @sum(issued["write"]))
        printdln(" ", @count(ended["read"]), @sum(ended["read"]), @sum(ended["write"]))
    }'
assert_empty stderr
assert_equal '9 36864 1228800' "$(uniq stdout)"
