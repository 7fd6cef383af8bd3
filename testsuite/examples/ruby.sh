# shellcheck shell=bash
# on: host guests
# ruby.stp gives each thread's samples to its own stack, in the known split of work.

cat >work.rb <<'END'
def spin(steps) = (steps -= 1 while steps > 0)
def heavy = spin(3000)
def light = spin(1000)
# The thread's CPU time in the kernel's ticks, which a stalled guest misses just as it misses samples.
def now = Process.clock_gettime(-4)
Thread.new { 10.times { heavy; light } while now < 3 }.join
END
run 0 tapster "${PATIENT[@]}" "$TOP/examples/profiling/ruby.stp" 997 -c 'ruby --disable-gems work.rb'
weight() { awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }' stdout; }
thread='^block in <main> .work.rb.;times;block .2 levels. in <main> .work.rb.'
heavy=$(weight "$thread;heavy .work.rb.;spin") light=$(weight "$thread;light .work.rb.;spin")
assert_between 600 4000 $((heavy + light))
assert_between 66 84 $((100 * heavy / (heavy + light)))
