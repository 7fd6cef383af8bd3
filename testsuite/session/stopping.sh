# shellcheck shell=bash
# Signals and -T end a run through its end probes, and timers keep their count and order.
# on: host

script='probe begin { println("begin") } probe end { println("end") }'
for signal in INT TERM HUP QUIT; do
    env --default-signal tapster -e "$script" >$signal &
    wait_for grep -qs begin $signal
    kill -$signal $!
    wait $!
    printf '%s\n' begin end | assert_file $signal
done

nohup tapster -e 'probe begin { println("begin") } probe timer.ms(10) { println("tick") }' >ticks &
wait_for grep -qs begin ticks
kill -HUP $!
has_lines() { (($(wc -l <"$1") >= $2)); }
wait_for has_lines ticks $(($(wc -l <ticks) + 10))
kill $!
wait $!

# A tick is either run or reported, however busy the machine is.
for executor in --executor={auto,bpf}; do
    run 0 tapster "$executor" -T 1 -e '
        global n
        probe timer.hz(100), timer.msec(100), timer.us(250000), timer.ns(500000000), timer.s(1) { n++ }
        probe end { println(n) }'
    assert_equal 117 $(($(<stdout) + LATE_TICKS))
done
run 0 tapster -e 'probe timer.jiffies(2).randomize(1) { println(pp()); exit() }'
assert_file stdout <<<'timer.jiffies(2).randomize(1)'

refused() {
    run 1 tapster -e "probe $1 { exit() }"
    assert_match stderr "^<input>:1:7: error: .*$2"
}
refused 'timer.s(0)' 'from 1 to 86400'
refused 'timer.us(99)' 'from 100 to 86400000000'
refused 'timer.hz(10001)' 'from 1 to 10000'
refused 'timer.ms(10).randomize(11)' 'from 0 to the interval'
