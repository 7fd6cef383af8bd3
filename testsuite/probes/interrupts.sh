# shellcheck shell=bash
# The variables of the irq_handler, softirq and workqueue families, and of the scheduler's probes of kernel threads,
# while a disk is read and then mounted.

mkfs.ext4 -qF /dev/vda
mkdir disk
read -r irq < <(awk '/virtio0-req.0/ { print $1 + 0 }' /proc/interrupts)
# Which CPU uses the disk's first queue can change from boot to boot.
IFS=, read -r cpu _ </sys/block/vda/mq/0/cpu_list
cat >script.stp <<'END'
global facts, interrupts
@define note(text) %( facts[pn() . " " . @text]++ %)
probe irq_handler.entry {
  if (irq != $1) next
  interrupts++
  @note(sprint(kernel_string(dev_name), " ", symname(handler), " ", flags, " [", flags_str, "] ", @cast(action, "irqaction")->irq == irq,
               " ", @cast(dev_id, "virtqueue")->index, " ", dir != 0, " ", next_irqaction, thread_fn, thread, thread_flags))
}
probe irq_handler.exit { if (irq == $1 && ret) @note(sprint(kernel_string(dev_name), " ", ret)) }
probe softirq.entry, softirq.exit { if (vec_nr == 1) @note(sprint(softirq_name(vec_nr), " ", symname(action), " ", symname(vec), " ", h - vec)) }
probe workqueue.create, workqueue.destroy {
  if (execname() =~ "mount") @note(sprint(execname(), " ", task_execname(wq_thread) =~ "ext4"))
}
probe workqueue.create { if (execname() == "mount") @note(sprint("cpu ", cpu)) }
@define is_writeback %( (work_func == __kernel_symbol("wb_workfn") && work_func == @cast(work, "work_struct")->func) %)
probe workqueue.insert { if (@is_writeback) @note(sprint(task_execname(wq_thread) =~ "write")) }
probe workqueue.execute { if (@is_writeback) @note(sprint(task_execname(wq_thread) =~ "^kworker/u")) }
probe scheduler.kthread_stop { if (execname() == "umount" && pid2execname(thread_pid) =~ "ext4-") @note(sprint(thread_priority)) }
probe scheduler.kthread_stop.return { if (execname() == "umount") @note(sprint(name, " ", return_value)) }
probe scheduler.wait_task { if (execname() == "mount" && pid2task(task_pid)) @note(sprint(name, " ", task_priority)) }
probe scheduler.balance { @note(name) }
probe end {
  foreach (fact+ in facts) println(fact)
  println("interrupts ", interrupts)
}
END
cat >job <<END
grep virtio0-req.0 /proc/interrupts >before
dd if=/dev/vda of=/dev/null bs=4k count=20 iflag=direct status=none
mount /dev/vda disk && echo text >disk/file && sync -f disk && umount disk
grep virtio0-req.0 /proc/interrupts >after
END
run 0 tapster script.stp "$irq" -c "taskset -c $cpu sh job"
assert_empty stderr
flags='2097152 [IRQF_COND_ONESHOT]'
[[ $PLACE != 6.1 ]] || flags='0 []'
softirq='run_timer_softirq softirq_vec 8'
# Debian's 6.1 for arm64 lists no variables.
[[ $ARCH != arm64 || $PLACE != 6.1 ]] || softirq='0x0 0x0 0'
assert_file stdout <<END
irq_handler.entry virtio0-req.0 vring_interrupt $flags 1 0 1 0000
irq_handler.exit virtio0-req.0 1
scheduler.balance balance
scheduler.kthread_stop 100
scheduler.kthread_stop.return kthread_stop 0
scheduler.wait_task wait_task 120
softirq.entry TIMER $softirq
softirq.exit TIMER $softirq
workqueue.create cpu -1
workqueue.create mount 1
workqueue.destroy umount 1
workqueue.execute 1
workqueue.insert 1
interrupts $(($(awk '{ print $2 + $3 }' after) - $(awk '{ print $2 + $3 }' before)))
END

# The tick has a run of its own, as the kernel skips a kprobe that interrupts the handler of a kretprobe.
run 0 tapster -c 'sh -c "while :; do :; done"' -e '
  probe scheduler.tick { if (pid() == target()) { println(name, " ", idle); exit() } }'
assert_equal 'tick 0' "$(<stdout)"
