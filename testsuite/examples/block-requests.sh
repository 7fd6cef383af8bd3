# shellcheck shell=bash
# block-requests.stp names the process, place and size of each request, even if a kernel thread hands it to the driver.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

# The disk takes one request at a time, and at least 20 ms over each. The write is split into three.
make_null_disk irqmode=2 completion_nsec=20000000 hw_queue_depth=1 max_sectors=16
echo mq-deadline >"/sys/block/$disk/queue/scheduler"
cat >workload <<END
dd if=/dev/$disk of=/dev/null bs=4096 skip=5 count=2 iflag=direct status=none
echo \$\$
exec dd if=/dev/zero of=/dev/$disk bs=24576 seek=1 count=1 oflag=direct status=none
END
run 0 tapster "$TOP/examples/io/block-requests.stp" -G disk="$disk" -G threshold=19 -o report -c 'sh workload'
assert_empty stderr
awk 'NR > 1 { print $2, $3, $4, $5, $6, ($8 >= 19000), NF }' report | sort >requests
assert_file requests <<END
dd $disk read 40 4096 1 8
dd $disk read 48 4096 1 8
dd $disk write 48 8192 1 8
dd $disk write 64 8192 1 8
dd $disk write 80 8192 1 8
END
assert_equal "$(<stdout)" "$(awk '$4 == "write" { print $1 }' report | uniq)"
