# shellcheck shell=bash disable=SC2016
# Sampling, software counters and watchpoints.

# Every page fault is a sample, and the tracepoint sees the same ones.
run 0 tapster -c 'sh -c "i=0; while [ \$i -lt 30000 ]; do i=\$((i + 1)); done"' -e 'global samples, faults, ticks, fast, clock
  probe perf.sw.page_faults.sample(1).process { samples += user_mode() }
  probe kernel.trace("page_fault_user") { faults += pid() == target() }
  probe timer.profile { if (pid() == target() && user_mode()) ticks += uaddr() != 0 && addr() == 0 }
  probe timer.profile.freq.hz(500) { fast += pid() == target() }
  probe perf.type(1).config(0).hz(100) { clock += pid() == target() }
  probe end { printdln(" ", samples > 20, samples - faults, ticks > 0, fast > clock, clock > 0) }'
assert_equal '1 0 1 1 1' "$(<stdout)"

ratio=/proc/sys/vm/dirty_ratio
address=0x$(awk '$3 == "vm_dirty_ratio" { print $1 }' /proc/kallsyms)
run 0 tapster -c "sh -c 'read was <$ratio; echo 33 >$ratio; echo \$was >$ratio'" -e 'global reads
  probe kernel.data("vm_dirty_ratio").write { printdln(" ", execname(), kernel_int($1)) }
  probe kernel.data($1).length(4).rw { reads += pid() == target() }
  probe end { println(reads > 2) }' "$address"
assert_file stdout <<END
sh 33
sh $(<$ratio)
1
END

run 1 tapster -e 'probe kernel.data("jiffies").write, kernel.data("jiffies").rw, kernel.data("vm_dirty_ratio").rw,
    kernel.data("vm_dirty_bytes").rw, kernel.data("vm_swappiness").rw { }'
assert_match stderr "debug registers are all in use"
run 1 tapster -e 'probe perf.hw.instructions { }'
assert_match stderr 'this machine cannot sample that event'
