# shellcheck shell=bash disable=SC2016
# timeout: 400
# A timer that asks about the current task runs in the task that it interrupts, once in each period.

online=/sys/devices/system/cpu/cpu1/online
trap 'echo 1 >$online; pkill -x spinner || :' EXIT

# The run goes on until it has seen the busy program, with its registers and stack, and then the idle CPU.
cat >follow.stp <<'END'
global saw_program, cpus
probe timer.ms(10) {
  cpus[cpu()] = 1
  if (!saw_program && execname() == "spinner" && user_mode() && ustack(0) == uaddr()) {
    saw_program = 1
    system("pkill -x spinner")
  }
  if (saw_program && tid() == 0) {
    println(execname(), " ", probe_type())
    exit()
  }
}
probe end { foreach (number in cpus) println(number) }
END
cp /bin/sh spinner
taskset -c 1 ./spinner -c 'while :; do :; done' &
run 0 taskset -c 1 tapster -T 60 follow.stp
assert_file stdout <<END
swapper/1 hrtimer
1
END

# Each period has one tick, which is handled or reported. The first tick may be late by any amount, so the most
# periods go by a reading of the clock before the run, and the fewest by one after that tick. A tick is
# accounted for just before its handler reads the clock, so the last but one is the one to go by.
cat >count.stp <<'END'
global ticks, began, at
probe begin { began = local_clock_ms() }
probe timer.ms(20).randomize($1) {
  if (cpu() >= 0) at[++ticks] = local_clock_ms()
  if (ticks == 30) exit()
}
probe end { printdln(" ", ticks, at[ticks - 1] - at[1], at[ticks] - began) }
END
for jitter in 0 10; do
    run 0 tapster count.stp $jitter
    read -r ticks shortest longest <stdout
    assert_between $((shortest / (20 + jitter) - 1)) $((longest / (20 - jitter))) $((ticks + LATE_TICKS))
done

# Only the script's own questions count: the library also looks at the current task, to find its namespace.
runs_in_kernel() { tapster -p3 -e "probe timer.s(1) { $1 } function me() { return tid() }" 2>/dev/null | grep -c take_tick || :; }
for body in 'println(me())' 'println(thread_indent(1))' 'println(cmdline_arg(1))' 'print_ubacktrace()' 'println(stack(0))'; do
    assert_equal "$body 1" "$body $(runs_in_kernel "$body")"
done
for body in 'println(pid2execname(1), stp_pid(), target(), gettimeofday_s())' 'profile_print()' 'print_ustack("1")'; do
    assert_equal "$body 0" "$body $(runs_in_kernel "$body")"
done

# The timer outlives its CPU, and the gap is reported.
run 0 taskset -c 1 tapster -e 'global asked
    probe timer.ms(10) {
      if (!asked++) system("echo 0 >" . @1)
      if (cpu() == 0) exit()
    }' $online
assert_between 5 1000000 "$LATE_TICKS"
