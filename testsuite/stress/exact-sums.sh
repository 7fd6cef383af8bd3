# shellcheck shell=bash
# cpus: 4
# timeout: 900
# Events on every CPU add up exactly, while a timer reports and deletes every 10 ms.
# shellcheck disable=SC2016 # $ starts the script's variables
events=${STRESS_EVENTS:-200000}

# Counters and statistics are added without a lock. With the wrapping array, or -u, everything is under one.
cat >sums.stp <<'END'
global calls, by_argument, sizes, sizes_by_cpu, recent%[8], periods
global all_calls, all_by_argument, all_count, all_sum, all_cpu_sum, all_recent, torn

probe syscall.getpgid {
  if (pid() != target()) next
  calls++
  by_argument[$pid]++
  sizes <<< $pid
  sizes_by_cpu[cpu(), execname()] <<< $pid
  %( @1 == "wrapping" %? recent[$pid] += 1 %)
}

function report() {
  foreach (n = argument in by_argument) seen += n
  torn += seen != calls || @count(sizes) != calls
  all_calls += calls
  all_by_argument += seen
  all_count += @count(sizes)
  all_sum += @sum(sizes)
  foreach ([c, name] in sizes_by_cpu) all_cpu_sum += @sum(sizes_by_cpu[c, name])
  %( @1 == "wrapping" %? foreach (n = argument in recent) all_recent += n; delete recent; %: all_recent += calls; %)
  periods += calls > 0
  delete calls; delete by_argument; delete sizes; delete sizes_by_cpu
}

probe timer.ms(10) { report() }
probe end {
  report()
  printdln(" ", all_calls, all_by_argument, all_count, all_recent, all_sum, all_cpu_sum, torn, periods > 1)
}
END

for storage in deltas wrapping; do
    run 0 tapster "${PATIENT[@]}" -w sums.stp $storage -c "storm 4 $((events / 4))"
    assert_file stdout <<<"$events $events $events $events $((events * 9 / 2)) $((events * 9 / 2)) 0 1"
    assert_no_match stderr 'skipped|lost'
done
