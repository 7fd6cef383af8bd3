# shellcheck shell=bash disable=SC2016
# @perf gives each thread what its own perf events count, while other threads fault and switch on the same CPUs.

cat >script.stp <<'END'
global faults, switches, clock
function faults_now() { return @perf("faults") }

probe process.function("start") {
  faults[tid()] = -faults_now()
  switches[tid()] = -@perf("switches")
  clock[tid()] = -@perf("clock")
}
probe process.function("stop").return {
  faults[tid()] += faults_now()
  switches[tid()] += @perf("switches")
  clock[tid()] += @perf("clock")
}
// Reading the program's memory would let a handler sleep, were it not for @perf.
probe process.function("verdict") {
  if ($number && user_long(register("sp")) && @perf("faults") >= $faults)
    printdln(" ", $number, $faults >= 100 * $number, faults[tid()] - $faults, $least_switches >= 10,
             switches[tid()] >= $least_switches, switches[tid()] <= $most_switches, clock[tid()] > 0)
}

probe perf.sw.page_faults.process(@1).counter("faults"), perf.type(1).config(3).counter("switches"),
      perf.sw.task_clock.process.counter("clock"), perf.sw.cpu_clock.counter("unread") { println("never") }
END
run 0 tapster -c own_counts script.stp "$(command -v own_counts)"
assert_empty stderr
sort stdout >sorted
assert_file sorted <<'END'
1 1 0 1 1 1 1
2 1 0 1 1 1 1
3 1 0 1 1 1 1
END

# A call that sleeps is switched out at least once, which @entry shows.
run 0 tapster -c 'sleep 0.5' -e 'probe perf.sw.context_switches.counter("switches") { }
  probe syscall.clock_nanosleep.return { if (pid() == target()) println(@perf("switches") > @entry(@perf("switches"))) }'
assert_equal 1 "$(<stdout)"

run 0 tapster -c true -e 'probe perf.sw.page_faults.counter("unread") { }'
run 1 tapster -c true -e 'probe perf.hw.instructions.counter("a") { } probe syscall.read { println(@perf("a")) }'
assert_match stderr 'this machine cannot'
