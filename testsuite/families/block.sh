# shellcheck shell=bash disable=SC2016
# Bios, requests and SCSI commands, on a partition of a disk in RAM that takes at most 8 KiB at a time.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_scsi_disk
add_partition
echo mq-deadline >"/sys/block/$disk/queue/scheduler"
echo 8 >"/sys/block/$disk/queue/max_sectors_kb"
start=$(<"/sys/block/$disk/$partition/start")
host=$(basename "$(realpath "/sys/block/$disk/device")")
cat >workload <<END
dd if=/dev/zero of=/dev/$partition bs=4096 seek=3 count=1 oflag=direct status=none
dd if=/dev/$partition of=/dev/null bs=16384 skip=2 count=1 iflag=direct status=none
END

run 0 tapster -c 'sh workload' -G start="$start" -G disk_host="${host%%:*}" -e '
  global start, disk_host, requests
  probe ioblock.request {
    printdln(" ", name, devname, bio_rw_str(rw), rw == BIO_WRITE, opf & 0xff, sector, size, ino, idx, vcnt > 0,
             p_start_sect == start, bdevname(bdev), bdevname(bdev_contains))
  }
  probe ioblock.end { printdln(" ", name, devname, bio_rw_str(rw), sector, size, bytes_done, error) }
  probe ioblock_trace.request { printdln(" ", name, sector - start, size, q == $bio->bi_bdev->bd_disk->queue) }
  probe ioscheduler.{elv_add_request, elv_next_request, elv_completed_request}, ioscheduler_trace.elv_issue_request {
    requests[rq] = 1
    printdln(" ", name, elevator_name, disk_major, disk_minor, rq_flags & 0xff, q == $rq->q)
  }
  probe scsi.ioentry { printdln(" ", pn(), disk_major, disk_minor, device_state, device_state_str, req_addr in requests) }
  probe scsi.{iodispatching, iodone, iocompleted} {
    printdln(" ", pn(), host_no == disk_host, channel, dev_id, lun, data_direction, data_direction_str, device_state_str,
             req_addr in requests)
  }
  probe scsi.iodispatching { printdln(" ", "buffer", request_bufflen, request_buffer != 0) }
  probe scsi.iodone { printdln(" ", "timer", scsi_timer_pending) }
  probe scsi.iocompleted { printdln(" ", "good", goodbytes) }'
assert_empty stderr
sed "s/$disk/sda/g" stdout | sort | uniq -c >counts
assert_file counts <<'END'
      1 buffer 4096 1
      2 buffer 8192 1
      2 elv_add_request mq-deadline 8 0 0 1
      1 elv_add_request mq-deadline 8 0 1 1
      2 elv_completed_request mq-deadline 8 0 0 1
      1 elv_completed_request mq-deadline 8 0 1 1
      2 elv_issue_request mq-deadline 8 0 0 1
      1 elv_issue_request mq-deadline 8 0 1 1
      2 elv_next_request mq-deadline 8 0 0 1
      1 elv_next_request mq-deadline 8 0 1 1
      1 good 4096
      2 good 8192
      1 ioblock.end sda1 R 64 16384 16384 0
      1 ioblock.end sda1 W 24 4096 4096 0
      1 ioblock.request sda1 R 0 0 64 16384 -1 0 1 1 sda1 sda
      1 ioblock.request sda1 W 1 1 24 4096 -1 0 1 1 sda1 sda
      1 ioblock_trace.request 24 4096 1
      1 ioblock_trace.request 64 16384 1
      1 scsi.iocompleted 1 0 0 0 1 TO_DEVICE RUNNING 1
      2 scsi.iocompleted 1 0 0 0 2 FROM_DEVICE RUNNING 1
      1 scsi.iodispatching 1 0 0 0 1 TO_DEVICE RUNNING 1
      2 scsi.iodispatching 1 0 0 0 2 FROM_DEVICE RUNNING 1
      1 scsi.iodone 1 0 0 0 1 TO_DEVICE RUNNING 1
      2 scsi.iodone 1 0 0 0 2 FROM_DEVICE RUNNING 1
      3 scsi.ioentry 8 0 2 RUNNING 1
      3 timer 1
END

# The kernel's own commands, and a change of state.
cat >workload <<END
dd if=/dev/$disk of=/dev/null skip=1000 count=1 status=none
echo 1 >/sys/block/$disk/device/rescan
echo offline >/sys/block/$disk/device/state
END
run 0 tapster -c 'sh workload' -e '
  probe ioscheduler_trace.{plug, unplug_io} { printdln(" ", name, rq_queue->disk->major) }
  probe scsi.ioexecute {
    if ($cmd[0] == 0 || $cmd[0] == 0x9e && $cmd[1] == 0x10)
      printdln(" ", pn(), lun, data_direction_str, device_state_str, request_bufflen, !request_buffer, timeout, retries)
  }
  probe scsi.set_state { printdln(" ", pn(), channel, dev_id, lun, old_state, old_state_str, state, state_str) }'
assert_empty stderr
assert_file stdout <<'END'
plug 8
unplug_io 8
scsi.ioexecute 0 NONE RUNNING 0 1 30 5
scsi.ioexecute 0 FROM_DEVICE RUNNING 32 0 30 5
scsi.set_state 0 0 0 2 RUNNING 6 OFFLINE
END
