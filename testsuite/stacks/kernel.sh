# shellcheck shell=bash
# A kernel stack starts at the probed code from every kind of probe, with no frame of the tracing itself.

# shellcheck disable=SC2016 # the variables are the script's
run 0 tapster -c 'stacks nap 1' -e 'global stacks
  function keep(kind) { if (pid() == target() && execname() == "stacks") stacks[kind] = backtrace() }
  probe kernel.trace("sched_switch") { if (!$preempt && $prev_state & 1) keep("tracepoint") }
  probe kernel.function("hrtimer_nanosleep") { keep("entry") }
  probe kernel.function("hrtimer_nanosleep").return { keep("return") }
  probe kprobe.function("do_nanosleep") { keep("kprobe") }
  probe kprobe.function("do_nanosleep").return { keep("kretprobe") }
  probe syscall.clock_nanosleep { keep("syscall") }
  probe perf.sw.page_faults.sample(1) { if (user_mode()) keep("user") }
  probe end {
    foreach (stack = kind+ in stacks) {
      printf("%s:", kind)
      for (token = tokenize(stack, " "); token != ""; token = tokenize("", " ")) printf(" %s", symname(strtol(token, 16)))
      println("")
    }
  }'
assert_empty stderr
if [[ $ARCH == x86_64 ]]; then
    handler=__x64_sys_clock_nanosleep invocation='' entry='do_syscall_64 entry_SYSCALL_64_after_hwframe'
else
    handler=__arm64_sys_clock_nanosleep invocation='invoke_syscall[a-z.0-9]* '
    entry='el0_svc_common[a-z.0-9]* do_el0_svc el0_svc el0t_64_sync_handler el0t_64_sync'
fi
call="common_nsleep[a-z_]* $handler $invocation$entry"
assert_match stdout "^tracepoint: __schedule schedule do_nanosleep hrtimer_nanosleep $call\$"
assert_match stdout "^entry: hrtimer_nanosleep $call\$"
assert_match stdout "^return: $call\$"
assert_match stdout "^kprobe: do_nanosleep hrtimer_nanosleep $call\$"
assert_match stdout "^kretprobe: hrtimer_nanosleep $call\$"
assert_match stdout "^syscall: ((syscall_trace_enter|trace_syscall_enter)[a-z.0-9]* )*$entry\$"
assert_match stdout '^user:$'

# A trampoline without a return probe is entered in another way.
run 0 tapster -c 'stacks nap 1' -e 'probe kernel.function("hrtimer_nanosleep") {
  if (pid() == target()) printdln(" ", symname(stack(0)), symname(stack(1)), symname(stack(2))) }'
assert_match stdout "^hrtimer_nanosleep common_nsleep[a-z_]* $handler\$"
