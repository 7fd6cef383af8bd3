# shellcheck shell=bash disable=SC2016
# on: guests x86_64
# A stack that a handler walks by the ORC tables is the one that the kernel would have captured, also through a return probe.

# A handler with two sites leaves the walk to the kernel. The tracepoint sched_wait_task is only there to be the second.
compare='global walked, same, different
  probe kernel.trace("sched_switch") { walked[cpu()] = backtrace() }
  probe kernel.trace("sched_switch"), kernel.trace("sched_wait_task") {
    if (pp() =~ "wait_task" || !(cpu() in walked)) next
    if (walked[cpu()] == backtrace()) same++
    else different[walked[cpu()], backtrace()]++
  }
  probe end {
    foreach ([ours, theirs] in different) { print_stack(ours); println("instead of"); print_stack(theirs) }
    println(same)
  }'
echo 'for i in $(seq 400); do read -rt 0.001 <>fifo; done; waits; ls -R /sys/class | wc -l >/dev/null' >work
mkfifo fifo
run 0 tapster "${PATIENT[@]}" -DMAXSTRINGLEN=2000 -DMAXBACKTRACE=100 -e "$compare" -c 'bash work'
assert_no_match stdout 'instead of'
assert_between 100 1000000 "$(<stdout)"

# The scheduler's frames may need a frame pointer that only the tracing code has saved. The first walk learns where to start.
echo 'for i in $(seq 400); do read -rt 0.001 <>fifo || true; done' >naps
run 0 tapster "${PATIENT[@]}" -c 'bash naps' -e 'global stacks, captures
  probe kernel.trace("sched_switch") { if (pid() == target()) stacks[backtrace()]++ }
  probe kernel.function("get_perf_callchain") { if (pid() == target()) captures++ }
  probe end { foreach (stack in stacks) total += stacks[stack]; println(100 * captures / total) }'
assert_between 0 50 "$(<stdout)"

run 0 tapster "${PATIENT[@]}" -DMAXSTRINGLEN=2000 -DMAXBACKTRACE=100 -c 'bash work' -e "$compare"'
  probe kprobe.function("schedule_hrtimeout_range").return, kernel.function("do_select").return.maxactive(100) ? { same += 0 }'
assert_no_match stdout 'instead of'

# Samples cannot be taken twice, so the callers of one function are compared with those under -u.
callers_in_samples() {
    run 0 tapster "${PATIENT[@]}" "$@" -c 'dd if=/dev/urandom of=/dev/null bs=1M count=100000' -e 'global samples, count
      probe timer.profile {
        if (pid() != target() || user_mode() || symname(addr()) !~ "^chacha_(permute|block)") next
        samples[backtrace()]++
        if (++count == 100) exit()
      }
      probe end { foreach (stack in samples) { print_stack(stack); println("end") } }'
    awk '$1 == "end" { print chain; chain = ""; next } $3 !~ /^chacha/ { chain = chain " " $3 }' stdout | grep ' vfs_read+' | sort | uniq -c |
        sort -n | tail -n 1 | awk '{ $1 = ""; print }'
}
walked=$(callers_in_samples)
[[ $walked == *' entry_SYSCALL_64'* ]] || fail "the stack is not whole: $walked"
assert_equal "$(callers_in_samples -u)" "$walked"
