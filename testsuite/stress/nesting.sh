# shellcheck shell=bash
# cpus: 4
# timeout: 200
# A system call, an interrupt and a profile tick that share globals never deadlock or tear a value, and each
# hit is handled or counted as skipped.
cat >nest.stp <<'END'
global first, second, text = "0", torn, calls

function step() {
  torn += first != second || text != sprint(first)
  first++
  for (i = 0; i < 20; i++) text = sprint(first)
  second++
}

probe syscall.getpgid { if (pid() == target()) { calls++; step() } }
probe kernel.trace("local_timer_entry"), timer.profile, perf.sw.cpu_clock.hz(500) { step() }
probe end { printdln(" ", "torn", torn, first - second, calls) }
END

run 0 tapster -t nest.stp -c 'storm 4 4000'
read -r _ torn difference calls <stdout
assert_equal '0 0' "$torn $difference"
field() { awk -F '[,:] ' -v name="$2" "/$1/"' { for (i = 1; i < NF; i++) if ($i == name) sum += $(i + 1) } END { print sum + 0 }' stdout; }
assert_equal 16000 $((calls + $(field ^syscall skipped)))
assert_equal "$(field hits: hits)" $(($(field hits: handled) + $(field hits: skipped)))

# Some interrupt is all but sure to come while its CPU holds the lock.
assert_between 1 1000000 "$(field hits: skipped)"
assert_equal "$(field hits: skipped)" "$(awk '/ hits? skipped (on|because)/ { sum += $3 } END { print sum }' stderr)"

run 0 tapster --format=json nest.stp -c 'storm 4 4000'
assert_match stdout '"type": ?"probe".*"skipped": ?[1-9]'
