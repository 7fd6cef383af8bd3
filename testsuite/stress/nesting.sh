# shellcheck shell=bash
# cpus: 4
# timeout: 200
# A system call, an interrupt and a profile tick that share globals never deadlock or tear a value, and every
# hit is handled: one that interrupts the lock's owner runs before the owner lets go.
cat >nest.stp <<'END'
global first, second, text = "0", torn, calls

function step() {
  torn += first != second || text != sprint(first)
  first++
  for (i = 0; i < 20; i++) text = sprint(first)
  second++
}

probe syscall.getpgid { if (pid() == target()) { calls++; step() } }
probe kernel.trace(%( arch == "x86_64" %? "local_timer_entry" %: "irq_handler_entry" %)), timer.profile, perf.sw.cpu_clock.hz(500) { step() }
probe end { printdln(" ", "torn", torn, first - second, calls, first) }
END

# Under emulation these handlers take most of every CPU.
run 0 tapster "${PATIENT[@]}" -t nest.stp -c 'storm 4 4000'
assert_empty stderr
read -r _ torn difference calls steps <stdout
assert_equal '0 0 16000' "$torn $difference $calls"
field() { awk -F '[,:] ' -v name="$2" "/$1/"' { for (i = 1; i < NF; i++) if ($i == name) sum += $(i + 1) } END { print sum + 0 }' stdout; }
assert_equal 0 "$(field hits: skipped)"
interrupts=$(field '^(kernel|timer|perf)' hits)
assert_between 100 100000000 "$interrupts"
assert_equal $((calls + interrupts)) "$steps"
