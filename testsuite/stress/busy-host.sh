# shellcheck shell=bash
# cpus: 4
# timeout: 300
# A histogram of latency by thread is exact, and no hit is skipped, while every CPU reads and while samples and
# interrupts write the same globals.
# shellcheck disable=SC2016 # $ starts the script's variables
events=${STRESS_EVENTS:-100000}

# With "paired", interrupts also read and write arrays that are keyed by thread. With "walked", a timer reads one whole.
cat >latency.stp <<'END'
global start, latency, entries, reads, bytes, samples, interrupts, hits, hits_by_pid, torn
%( @1 == "paired" %? global negated_start, hits_by_thread %)

function count_hit(duration) {
  hits++
  hits_by_pid[pid()]++
  latency <<< duration
  %( @1 == "paired" %?
    torn += (tid() in start) != (tid() in negated_start) || start[tid()] != -negated_start[tid()]
    hits_by_thread[tid()] = hits_by_thread[tid()] + 1
  %)
}

probe syscall.read {
  if (pid() != target()) next
  start[tid()] = gettimeofday_ns()
  entries++
  %( @1 == "paired" %? negated_start[tid()] = -start[tid()] %)
}

probe syscall.read.return {
  if (!(tid() in start)) next
  count_hit(gettimeofday_ns() - start[tid()])
  reads++
  bytes += $return
  delete start[tid()]
  %( @1 == "paired" %? delete negated_start[tid()] %)
}

function interrupt() {
  count_hit(0)
  %( @1 == "paired" %? if (tid() in start) { start[tid()]--; negated_start[tid()]++ } %)
}

probe timer.profile.freq.hz(997) { samples++; interrupt() }
%( arch == "x86_64" %?
probe kernel.trace("local_timer_entry") { interrupts++; interrupt() }
%:
probe irq_handler.entry { if (kernel_string(dev_name) == "arch_timer") { interrupts++; interrupt() } }
%)

function check() {
  foreach (thread in start) under_way++
  foreach (count = process in hits_by_pid) all_by_pid += count
  torn += under_way != entries - reads
  torn += hits != reads + samples + interrupts || all_by_pid != hits || @count(latency) != hits
}

global walks
%( @1 == "walked" %? probe timer.ms(10) { check(); walks++ } %)

probe end {
  check()
  walks++
  foreach (bucket in @hist_log(latency)) in_buckets += @hist_log(latency)[bucket]
  torn += in_buckets != hits
  %( @1 == "paired" %?
    foreach (count = thread in hits_by_thread) all_by_thread += count
    torn += all_by_thread != hits
  %)
  printdln(" ", entries, reads, bytes, torn, samples, interrupts, walks)
}
END

timer_interrupts() {
    awk '$1 == "LOC:" || $NF == "arch_timer" { for (i = 2; i <= NF; i++) sum += $i; print sum }' /proc/interrupts
}

for variant in ${STRESS_VARIANTS:-plain paired walked}; do
    echo "variant $variant"
    before=$(timer_interrupts)
    # shellcheck disable=SC2086 # a list of options
    run 0 tapster "${PATIENT[@]}" ${STRESS_OPTIONS:-} latency.stp "$variant" -c "readers $((events / 4))"
    most_interrupts=$(($(timer_interrupts) - before))
    {
        read -r true_reads true_bytes least_interrupts
        read -r entries reads bytes torn samples interrupts walks
    } <stdout
    assert_empty stderr
    assert_equal "$((events / 4 * 4))" "$true_reads"
    assert_equal "$true_reads $true_reads $true_bytes 0" "$entries $reads $bytes $torn"
    assert_between "$least_interrupts" "$most_interrupts" "$interrupts"
    ((samples > 0)) || fail 'no sample was taken'
    [[ $variant != walked ]] || ((walks > 1)) || fail 'the timer never fired'
done
