# shellcheck shell=bash disable=SC2016
# on: guests x86_64
# Requests that go wrong. That takes scsi_debug, which Debian builds only for x86-64.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_scsi_debug_disk num_parts=0
echo mq-deadline >"/sys/block/$disk/queue/scheduler"
echo 8 >"/sys/block/$disk/queue/max_sectors_kb"

# More requests than the queue holds, one that finds the adapter busy, and one that the adapter aborts.
options=/sys/bus/pseudo/drivers/scsi_debug
cat >workload <<END
echo 4 >/sys/block/$disk/queue/nr_requests
echo -1 >$options/delay
dd if=/dev/zero of=/dev/$disk bs=64k seek=1 count=2 status=none
dd if=/dev/$disk of=/dev/null skip=1000 count=1 status=none
for fault in 0x8000 0x10000; do
    echo \$fault >$options/opts
    echo 5 >$options/every_nth
    dd if=/dev/$disk of=/dev/null count=5 iflag=direct status=none
    echo 0 >$options/every_nth
done
echo 0 >$options/opts
END
run 0 tapster -c 'sh workload' -e '
  probe ioscheduler_trace.{plug, unplug_io, unplug_timer} { printdln(" ", name, rq_queue->disk->major) }
  probe ioscheduler_trace.{elv_requeue_request, elv_abort_request} {
    printdln(" ", name, elevator_name, disk_major, disk_minor, rq_flags & 0xff, rq->__data_len)
  }'
assert_empty stderr
sort -u stdout >events
assert_file events <<'END'
elv_abort_request mq-deadline 8 0 0 512
elv_requeue_request mq-deadline 8 0 0 512
plug 8
unplug_io 8
unplug_timer 8
END
