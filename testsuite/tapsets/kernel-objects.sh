# shellcheck shell=bash disable=SC2016
# Functions that look into bios, queues, SCSI commands, timers and tasks.
# shellcheck source=testsuite/lib/disk.sh
. "$TOP/testsuite/lib/disk.sh"

make_scsi_disk
run 0 tapster -c "dd if=/dev/zero of=/dev/$disk bs=4096 count=1 oflag=direct status=none" -e '
  probe kernel.trace("block_bio_queue") {
    if (pid() != target()) next
    queue = $bio->bi_bdev->bd_disk->queue
    printf("%d %s %s %d:%d %s\n", bio_op($bio), disk_name($bio->bi_bdev->bd_disk, 0), disk_name($bio->bi_bdev->bd_disk, 12),
           disk_major_from_request(queue), disk_minor_from_request(queue), describe_device_state(get_devstate_from_req(queue)))
    task = task_current()
    printdln(" ", container_of_task_rcu(&task->rcu) == task, task_pid(rcu_dereference(task->real_parent)) == ppid(),
             task_utime_tid(tid()) <= task->utime, task_stime_tid(tid()) <= task->stime, task_stime_tid(1) == pid2task(1)->stime)
  }
  probe kernel.trace("scsi_dispatch_cmd_done") { if ($cmd->sc_data_direction == 1) println(scsi_timer_pending($cmd)) }'
assert_file stdout <<END
1 $disk ${disk}12 $(<"/sys/block/$disk/dev") RUNNING
1 1 1 1 1
1
END

# A timer that is being cancelled is still waiting, and one that has expired is not.
run 0 tapster -e 'global cancelled, expired
  probe kernel.trace("timer_cancel") { cancelled <<< timer_pending($timer) }
  probe kernel.trace("timer_expire_entry") { expired <<< timer_pending($timer) }
  probe timer.ms(20) { if (@count(expired)) exit() }
  probe end { printdln(" ", @min(cancelled), @max(expired)) }'
assert_equal '1 0' "$(<stdout)"
