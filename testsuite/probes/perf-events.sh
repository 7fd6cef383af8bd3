# shellcheck shell=bash disable=SC2016
# Sampling and software counters.

# Every page fault is a sample, and the kernel handles the same ones. Only x86-64 has a tracepoint for them.
run 0 tapster -c 'sh -c "i=0; while [ \$i -lt 30000 ]; do i=\$((i + 1)); done"' -e 'global samples, faults, ticks, fast, clock
  probe perf.sw.page_faults.sample(1).process { samples += user_mode() }
%( arch == "x86_64" %?
  probe kernel.trace("page_fault_user") { faults += pid() == target() }
%:
  probe kernel.function("handle_mm_fault").return {
    faults += pid() == target() && $flags & @const("FAULT_FLAG_USER") && !($return & @const("VM_FAULT_RETRY"))
  }
%)
  probe timer.profile { if (pid() == target() && user_mode()) ticks += uaddr() != 0 && addr() == 0 }
  probe timer.profile.freq.hz(500) { fast += pid() == target() }
  probe perf.type(1).config(0).hz(100) { clock += pid() == target() }
  probe end { printdln(" ", samples > 20, samples - faults, ticks > 0, fast > clock, clock > 0) }'
assert_equal '1 0 1 1 1' "$(<stdout)"

run 1 tapster -e 'probe perf.hw.instructions { }'
assert_match stderr 'this machine cannot sample that event'

# The samples that fall due while a probe is being attached are no pauses in sampling.
run 0 strace -o /dev/null -e trace=bpf -e inject=bpf:delay_enter=50ms tapster -e 'probe timer.profile.freq.hz(997) { exit() }'
assert_empty stderr
